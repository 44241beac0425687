"""The errors that nlib raises on purpose. The command line prints these in one line, and any other with a traceback."""


class NlibError(Exception):
    """The base class. Each subclass is also the built-in exception that fits it."""


class InvalidParameterError(NlibError, ValueError):
    """An argument or command-line option has a value that is not allowed. The message names it."""


class UnknownParameterError(InvalidParameterError, TypeError):
    """A function or notebook was given a parameter that it does not have."""


class UserCodeError(InvalidParameterError):
    """A user's loss, module or other function raised an exception or returned a wrong value. The message names it."""


class InvalidDataError(NlibError, ValueError):
    """A data source is unreadable, ambiguous, over a size limit or unsuitable for the task."""


class StoreError(NlibError, ValueError):
    """A store or exported file is damaged, empty or in a newer format."""


class MemoryLimitError(NlibError, MemoryError):
    """A job would not fit in memory. Raised before training."""


class MissingDependencyError(NlibError, ModuleNotFoundError):
    """An optional package is needed and not installed."""


class DivergenceError(NlibError, FloatingPointError):
    """A network's weights stopped being finite before any epoch could be kept."""


class WorkerError(NlibError, RuntimeError):
    """A worker process failed or exited. The message holds its traceback, if there is one."""


class ReproductionError(NlibError, RuntimeError):
    """`nlib reproduce` could not finish, or its results disagree with the stored ones."""
