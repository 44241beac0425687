"""A description of a Python object that changes whenever its behaviour may, and that survives a restart.

The user's code is traversed through helpers, globals, closures, base classes and modules. An installed package is
identified by the hashes in its RECORD file, and a core library by name alone, since its version is in no key.
"""

import copyreg
import hashlib
import os
import sys
import uuid
from collections.abc import Mapping
from functools import cache, cached_property
from importlib import metadata, util
from pathlib import Path
from types import FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import Any

import numpy as np
import pandas as pd

from nlib._utils.source_code import describe_code, list_names, list_strings

CORE_PACKAGES = {"nlib", "numpy", "pandas", "scipy", "sklearn", "torch"}
# Through these, code reaches values that its names do not show.
INDIRECT_BUILTINS, INDIRECT_NAMES = {"eval", "exec", "globals", "__import__"}, {"environ", "getenv", "import_module"}
# The attributes that Python adds to a class or module.
GENERATED_ATTRIBUTES = {
    "__annotate__", "__annotate_func__", "__annotations__", "__annotations_cache__", "__builtins__", "__cached__",
    "__classcell__", "__classdictcell__", "__conditional_annotations__", "__dataclass_fields__", "__dataclass_params__",
    "__dict__", "__doc__", "__file__", "__firstlineno__", "__orig_bases__", "__loader__", "__path__", "__slotnames__",
    "__spec__", "__static_attributes__", "__warningregistry__", "__weakref__", "_abc_impl",
}  # fmt: skip


class Fingerprinter:
    """Describes objects as JSON. A subclass may override `describe_value` for further types."""

    def __init__(self) -> None:
        self.user_modules: set[str] = set()  # the modules whose code was traversed
        self.is_complete = True  # False after an object whose state cannot be read, such as a lock
        self._visited: dict[int, tuple[int, object]] = {}  # by id; holding the object keeps its id from being reused

    def describe_value(self, value: Any) -> object:
        """Return a JSON value that identifies `value`. Updates `user_modules` and `is_complete`."""
        if isinstance(value, Path) or (type(value) is str and os.path.isfile(value)):  # noqa: PTH113
            return {"path": [str(value), _hash_file(Path(value))]}
        if value is None or type(value) in (str, int, bool, float, complex, bytes):
            return repr(value)
        if isinstance(value, np.generic):
            return self.describe_value(value.item())
        if type(value) in (list, tuple):
            return list(map(self.describe_value, value))
        if isinstance(value, set | frozenset):
            return {"set": list(map(self.describe_value, sorted(value, key=repr)))}
        if isinstance(value, np.ndarray):
            content = self.describe_value(value.tolist()) if value.dtype.hasobject else _hash_bytes(value.tobytes())
            return {"array": [value.dtype.str, value.shape, content]}
        if isinstance(value, pd.DataFrame | pd.Series):
            columns = [(str(column.dtype), column.to_numpy()) for _, column in pd.DataFrame(value).items()]
            return {"pandas": self.describe_value([[axis.tolist() for axis in value.axes], columns])}
        if "torch" in sys.modules and sys.modules["torch"].is_tensor(value):
            return {
                "tensor": [str(value.dtype), value.requires_grad, self.describe_value(value.detach().cpu().tolist())]
            }
        if id(value) in self._visited:
            return {"visited": self._visited[id(value)][0]}
        self._visited[id(value)] = len(self._visited), value
        try:
            return self._describe_object(value)
        except Exception:  # an object's own __reduce__ may raise anything
            return self._mark_unknown()

    def _mark_unknown(self) -> object:
        """Clear `is_complete`, and return a description that equals no other."""
        self.is_complete = False
        return {"unknown": uuid.uuid4().hex}

    def _describe_object(self, value: Any) -> object:
        if type(value) is dict:
            # A SciPy distribution holds NumPy's global generator, whose state differs in every process.
            has_generator = isinstance(value.get("_random_state"), np.random.RandomState)
            items = [(key, item) for key, item in value.items() if not has_generator or key != "_random_state"]
            return {"dict": self.describe_value(items)}
        if isinstance(value, ModuleType):
            return self._describe_library(value.__name__, value.__name__) or self._describe_namespace(vars(value))
        if isinstance(value, MethodType):
            return {"method": self.describe_value([value.__func__, value.__self__])}
        if isinstance(value, type):
            library = self._describe_library(value.__module__, value.__qualname__)
            return library or {"class": [self.describe_value(value.__bases__), self._describe_namespace(vars(value))]}
        if isinstance(value, FunctionType):
            return self._describe_function(value)
        if isinstance(value, property):
            return self.describe_value([value.fget, value.fset])
        if isinstance(value, cached_property):
            return self.describe_value(value.func)
        if isinstance(value, MemberDescriptorType):  # a slot
            return value.__name__
        if "__wrapped__" in dir(value):  # a static or class method, or a cached function
            state = {} if type(value).__module__ in ("builtins", "functools") else vars(value)
            return [self.describe_value([type(value), value.__wrapped__]), self._describe_namespace(state)]
        reducer = copyreg.dispatch_table.get(type(value))
        reduced = reducer(value) if reducer else value.__reduce_ex__(4)
        if isinstance(reduced, str):  # a built-in function, or another object that pickle stores by name
            module = getattr(value, "__module__", None) or type(value).__module__
            return self._describe_library(module, reduced) or self._mark_unknown()
        # The values that pickle would rebuild it from. The last two are iterators over its items.
        return {"object": self.describe_value([*reduced[:3], *(list(items or ()) for items in reduced[3:5])])}

    def _describe_function(self, function: FunctionType) -> object:
        # A decorator copies __module__ and __qualname__, but not the globals and the code.
        code, namespace = function.__code__, function.__globals__
        library = self._describe_library(namespace.get("__name__") or "__main__", code.co_qualname)
        if library and "<" not in code.co_qualname:
            return library
        closure = [cell.cell_contents for cell in function.__closure__ or ()]
        state = self.describe_value([function.__defaults__, function.__kwdefaults__, closure])
        if library:  # a library's wrapper may hold the user's function
            return [library, state]
        global_names = list_names(code, "LOAD_GLOBAL", "LOAD_NAME")
        used_globals = {name: namespace[name] for name in global_names if name in namespace}
        if INDIRECT_BUILTINS.intersection(global_names) or INDIRECT_NAMES.intersection(
            [*global_names, *list_names(code, "LOAD_ATTR")]
        ):
            return self._mark_unknown()
        members = list_names(code, "IMPORT_FROM")
        imported = [self._describe_import(name, members, namespace) for name in list_names(code, "IMPORT_NAME")]
        imported += [self.describe_value(text) for text in list_strings(code) if os.path.isfile(text)]  # noqa: PTH113
        attributes = self._describe_namespace(vars(function))
        return {"function": [describe_code(code), state, self._describe_namespace(used_globals), imported, attributes]}

    def _describe_import(self, name: str, members: list[str], namespace: Mapping[str, Any]) -> object:
        """Describe the module `name`, which a function imports when it runs, with its submodules among `members`."""
        if not name or not util.find_spec(name.partition(".")[0]):  # bytecode names a relative import without its dots
            name = f"{namespace.get('__package__') or ''}.{name}".strip(".")
        try:
            if library := self._describe_library(name, name):
                return library
            __import__(name, fromlist=members)
        except ModuleNotFoundError:
            return None
        return self.describe_value([sys.modules[name.partition(".")[0]], sys.modules[name]])

    def _describe_namespace(self, namespace: Mapping[str, object]) -> object:
        return {name: self.describe_value(namespace[name]) for name in sorted(namespace.keys() - GENERATED_ATTRIBUTES)}

    def _describe_library(self, module: str, name: str) -> list[str] | None:
        """Return the identity of `name` if `module` is a library, or None if it is the user's own."""
        package = module.partition(".")[0]
        if package in CORE_PACKAGES or package in sys.stdlib_module_names:
            return [package, name]
        if package != "__main__" and (package_hash := _hash_installed_package(package)):
            return [module, name, package_hash]
        self.user_modules.add(module)
        return None


@cache
def _hash_installed_package(package: str) -> str | None:
    """Hash the Python files of `package`. None unless pip or conda installed them, as in an editable install."""
    module = sys.modules.get(package)
    spec = None if module else util.find_spec(package)
    origin = Path(getattr(module, "__file__", None) or getattr(spec, "origin", None) or "/")
    if not {"site-packages", "dist-packages"} & set(origin.parts):
        return None
    distributions = list(map(metadata.distribution, sorted(set(_get_package_distributions().get(package, ())))))
    if not distributions:
        return None
    files = [file for distribution in distributions for file in distribution.files or ()]
    hashes = sorted(file.hash.value for file in files if file.hash and file.suffix == ".py")
    return _hash_bytes(repr([[distribution.version for distribution in distributions], hashes]).encode())


_get_package_distributions = cache(metadata.packages_distributions)


def _hash_file(path: Path) -> str | None:
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _hash_bytes(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
