"""A setting that holds code, such as a loss or a model: its name, its digest, and how it reaches a worker."""

import io
import pickle
import sys
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Any, Self

import cloudpickle

from nlib._utils.fingerprint import Fingerprinter
from nlib.exceptions import UserCodeError

CACHED_FUNCTION = type(cache(len))


@dataclass(frozen=True)
class CodeSpec[T]:
    """A `value` with its `name` in the results, and the `digest` that its runs' keys hold."""

    name: str
    digest: str
    value: T = field(compare=False)
    user_modules: frozenset[str] = field(default=frozenset(), compare=False)  # those whose code is in the digest

    @classmethod
    def from_fingerprint(cls, name: str, digest: str, value: T, fingerprinter: Fingerprinter) -> Self:
        """Return the specification of a `value` that `fingerprinter` has described."""
        # Code that cannot be described cannot be pickled either, and its results are never reused.
        return cls(name, digest, value, frozenset(fingerprinter.user_modules if fingerprinter.is_complete else ()))

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker gets the code that the digest describes, and not what the user's files hold by then."""
        names = (self.user_modules & sys.modules.keys()) - cloudpickle.list_registry_pickle_by_value()
        for name in names:
            cloudpickle.register_pickle_by_value(sys.modules[name])
        try:
            _CodePickler(content := io.BytesIO()).dump(self.value)
            return _restore_spec, (type(self), self.name, self.digest, content.getvalue())
        except (TypeError, pickle.PicklingError) as error:
            raise UserCodeError(f"{self.name!r} cannot be sent to a worker ({error}); set workers=1") from error
        finally:
            for name in names:
                cloudpickle.unregister_pickle_by_value(sys.modules[name])


class _CodePickler(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        # cloudpickle sends a cached function by name, even from a module that goes by value.
        if isinstance(value, CACHED_FUNCTION) and value.__module__ in cloudpickle.list_registry_pickle_by_value():
            return cache, (value.__wrapped__,)
        return super().reducer_override(value)


@lru_cache(maxsize=32)  # torch.compile would compile each unpickled copy of a loss again
def _restore_spec(spec_class: type[CodeSpec[Any]], name: str, digest: str, content: bytes) -> CodeSpec[Any]:
    return spec_class(name, digest, pickle.loads(content))
