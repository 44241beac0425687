"""`nlib.Remedy`, and the built-in remedies by the name that the parameter `remedy` takes."""

from dataclasses import KW_ONLY, dataclass

from nlib._utils.validation import validate_integer, validate_name, validate_non_negative
from nlib.exceptions import InvalidParameterError
from nlib.remedies import losses
from nlib.remedies.forward_correction import EstimatedForwardCorrection, ForwardCorrection
from nlib.remedies.label_filters import AuditFilter, CleanlabFilter, LabelFilter
from nlib.remedies.sample_selection import CoTeaching, SampleSelector

COMPONENT_NAMES = ("loss", "sample_selector", "label_filter")


@dataclass(frozen=True)
class Remedy:
    """A way to train despite wrong labels, with the `name` that its runs get. docs/methods.md has the details.

    loss: (logits [sample_count, class_count], targets [sample_count]) -> each sample's loss.
    sample_selector: weights the samples of each batch by their losses, as `nlib.remedies.CoTeaching()` does.
    label_filter: removes samples before training, as `nlib.remedies.CleanlabFilter()` does.
    dropout: the fraction of hidden units to drop, unless the study's `dropout` sets another.

    >>> import nlib
    >>> def compute_mae_loss(logits, targets):
    ...     return 1 - logits.softmax(1).gather(1, targets[:, None])[:, 0]
    >>> nlib.train("dna", 25, remedy=Remedy("my MAE", loss=compute_mae_loss), max_epochs=2).result["remedy"]
    'my MAE'
    """

    name: str
    _: KW_ONLY
    loss: losses.LossFunction | ForwardCorrection = losses.CrossEntropy()  # noqa: RUF009
    sample_selector: SampleSelector | None = None
    label_filter: LabelFilter | None = None
    dropout: float = 0.0

    def __post_init__(self) -> None:
        vars(self).update(
            name=validate_name("the name of a Remedy", self.name),
            loss=losses.CrossEntropy() if self.loss is None else self.loss,
            dropout=validate_non_negative("dropout", self.dropout, below=1),
        )
        for parameter in COMPONENT_NAMES:
            value = getattr(self, parameter)
            is_correction = parameter == "loss" and isinstance(value, ForwardCorrection)
            if isinstance(value, type) or not (value is None or callable(value) or is_correction):
                hint = f"; call it first, as {value.__name__}()" if isinstance(value, type) else ""
                raise InvalidParameterError(
                    f"{parameter} of the remedy {self.name!r} must be a function or an object from nlib.remedies; "
                    f"got {value!r}{hint}"
                )
        validate_integer("peer_count", self.peer_count)

    @property
    def peer_count(self) -> int:
        """The number of networks that each run trains. The first one is validated and tested."""
        return getattr(self.sample_selector, "peer_count", 1)


REMEDIES = {
    remedy.name: remedy
    for remedy in (
        Remedy("none"),
        Remedy("dropout", dropout=0.5),
        Remedy("smoothing", loss=losses.LabelSmoothing()),
        Remedy("gce", loss=losses.GeneralizedCrossEntropy()),
        Remedy("sce", loss=losses.SymmetricCrossEntropy()),
        Remedy("mae", loss=losses.MeanAbsoluteError()),
        Remedy("nce_rce", loss=losses.NormalizedReverseCrossEntropy()),
        Remedy("forward", loss=ForwardCorrection()),
        Remedy("forward_estimated", loss=EstimatedForwardCorrection()),
        Remedy("coteaching", sample_selector=CoTeaching()),
        Remedy("audit", label_filter=AuditFilter()),
        Remedy("cleanlab", label_filter=CleanlabFilter()),
    )
}
