"""A torch module as the model of a study: the function that creates it, with a digest of its code."""

from collections.abc import Callable, Iterable, Mapping

from torch import nn

from nlib._utils.fingerprint import Fingerprinter
from nlib._utils.hashing import compute_digest
from nlib._utils.validation import get_function_name, validate_choice, validate_name
from nlib.exceptions import InvalidParameterError
from nlib.settings.cnn import create_cnn
from nlib.settings.code_spec import CodeSpec

type ModuleFactory = Callable[[tuple[int, ...], int], nn.Module]  # (input_shape, class_count) -> inputs to logits
type Modules = str | ModuleFactory | Iterable[str | ModuleFactory] | Mapping[str, str | ModuleFactory]

MODULES: dict[str, ModuleFactory] = {"cnn": create_cnn}


class ModuleSpec(CodeSpec[ModuleFactory]):
    """Its value creates a new module for each run."""


def resolve_modules(modules: Modules | None) -> list[ModuleSpec]:
    """Return a specification for each of `modules`: one, a list, or a dict by name."""
    if isinstance(modules, Mapping):
        return [_resolve_module(validate_name("a key of modules", name), value) for name, value in modules.items()]
    is_single = isinstance(modules, str | nn.Module) or not isinstance(modules, Iterable)
    values = [] if modules is None else [modules] if is_single else list(modules)  # type: ignore[arg-type]
    return [_resolve_module(value if isinstance(value, str) else get_function_name(value), value) for value in values]


def _resolve_module(name: str, factory: object) -> ModuleSpec:
    if isinstance(factory, str):
        factory = MODULES[validate_choice("modules", factory, MODULES)]
    if isinstance(factory, nn.Module) or not callable(factory):
        raise InvalidParameterError(
            f"modules: {name!r} must be a function (input_shape, class_count) -> torch.nn.Module, so that each run "
            f"gets its own initial weights; got a {type(factory).__name__}"
        )
    fingerprinter = Fingerprinter()
    digest = compute_digest("module", fingerprinter.describe_value(factory))
    return ModuleSpec.from_fingerprint(name, digest, factory, fingerprinter)
