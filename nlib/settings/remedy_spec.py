"""A remedy as a setting, with a digest of what it does."""

from nlib._utils.fingerprint import Fingerprinter
from nlib._utils.hashing import compute_digest
from nlib.exceptions import InvalidParameterError
from nlib.remedies.component import is_builtin
from nlib.remedies.remedy import COMPONENT_NAMES, REMEDIES, Remedy
from nlib.settings.code_spec import CodeSpec


class RemedySpec(CodeSpec[Remedy]):
    """Its digest omits the remedy's name and its dropout, which is a setting of its own."""


def resolve_remedy(remedy: object) -> RemedySpec:
    """Return the specification of `remedy`: a key of REMEDIES or a Remedy, whose code is read now."""
    if isinstance(remedy, RemedySpec):
        return remedy
    if isinstance(remedy, str):
        remedy = REMEDIES.get(remedy, remedy)
    if not isinstance(remedy, Remedy):
        raise InvalidParameterError(
            f"remedy must be a nlib.Remedy(name, loss=...) or one of {', '.join(map(repr, REMEDIES))}; got {remedy!r}"
        )
    fingerprinter = Fingerprinter()
    descriptions = [
        component.describe_settings() if is_builtin(component) else {name: fingerprinter.describe_value(component)}
        for name in COMPONENT_NAMES
        if (component := getattr(remedy, name)) is not None
    ]
    match [description for description in descriptions if description != "none"] or ["none"]:
        case [str(stored_name)]:  # one built-in component with its default hyperparameters
            digest = stored_name
        case _:
            digest = compute_digest(descriptions)
    return RemedySpec.from_fingerprint(remedy.name, digest, remedy, fingerprinter)
