"""What the reports of `nlib audit` and `nlib study` state about the noise rate that an audit estimates."""

from nlib.label_audit.audit import LabelAudit

MAX_NARROW_WIDTH = 0.08  # of the noise rate's interval
MIN_CAUSE_RATIO = 0.1  # to the interval's width, of a fraction that is named as a cause of that width
MAX_SMALL_ROW_COUNT = 500
UNCOUNTED_ERRORS = (
    "Errors that are consistent with the inputs, such as a systematic confusion or wrong labels at a class boundary, "
    "look like class overlap or like the truth, and are not counted."
)


def has_audited_class(audit: LabelAudit) -> bool:
    """Whether `audit` has evidence on any label."""
    return _compute_unaudited_fraction(audit) < 1


def has_wide_interval(audit: LabelAudit) -> bool:
    """Whether the interval of `audit` is too wide for its point estimate to stand first."""
    low, high = audit.noise_rate_interval
    return high - low > MAX_NARROW_WIDTH


def describe_noise_rate(audit: LabelAudit, labels_name: str = "labels") -> str:
    """Return the finding on the noise rate of `audit`, whose labels are called `labels_name`."""
    (low, high), labels = audit.noise_rate_interval, f"the {len(audit.samples):,} {labels_name}"
    if not has_audited_class(audit):
        return (
            f"The noise rate of {labels} cannot be estimated: every class is too rare, or not predictable from the "
            "inputs. No wrong label is proven, and none is ruled out."
        )
    proof = " The interval starts at 0, so no wrong label is proven." if low == 0 else ""
    if not has_wide_interval(audit):
        return f"An estimated {audit.noise_rate:.1%} of {labels} are wrong (interval: {low:.1%} to {high:.1%}).{proof}"
    return (
        f"The noise rate is uncertain: from {low:.1%} to {high:.1%} of {labels} are wrong. "
        f"{' '.join(_list_width_causes(audit))}{proof} The point estimate, {audit.noise_rate:.1%}, is only a guide."
    )


def _list_width_causes(audit: LabelAudit) -> list[str]:
    (low, high), unaudited_fraction = audit.noise_rate_interval, _compute_unaudited_fraction(audit)
    min_fraction, causes = MIN_CAUSE_RATIO * (high - low), []
    if audit.class_overlap >= min_fraction:
        causes.append(
            f"The classes overlap: even the best prediction from these inputs misses about {audit.class_overlap:.1%} "
            "of the true classes, and overlap and noise cannot be told apart."
        )
    if audit.coincident_fraction * audit.noise_rate >= min_fraction:
        causes.append(
            f"{audit.coincident_fraction:.0%} of the rows have the same inputs as another row, as happens with a few "
            "discrete columns, and different labels among them need not be errors."
        )
    if unaudited_fraction >= min_fraction:
        causes.append(f"{unaudited_fraction:.1%} of the rows are in unaudited classes, and any of them may be wrong.")
    if not causes or len(audit.samples) <= MAX_SMALL_ROW_COUNT:
        causes.append("There are too few rows for a precise estimate.")
    return causes


def _compute_unaudited_fraction(audit: LabelAudit) -> float:
    return float(audit.samples.given_label.isin(audit.unaudited_classes).mean())
