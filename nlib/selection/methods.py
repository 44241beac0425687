"""The hyperparameters of the selector's two methods: "paper", and the default, "sparse"."""

from dataclasses import dataclass, replace
from typing import NamedTuple

BATCH_SIZE, LEARNING_RATE = 256, 0.05
MAX_Z_SCORE = 4  # standardised inputs are clipped here, so that one outlier cannot dominate a gradient
MIN_ROUND_INPUT_COUNT = 8  # so that halving does not separate inputs that interact
WIDE_INPUT_COUNT, LATER_ROUND_STEP_FRACTION = 512, 0.35


@dataclass(frozen=True)
class NetworkConfig:
    """How to train `repeats` networks with one layer of `hidden` units, for `steps` updates.

    With `is_paper_method`: inputs and targets scaled to [-1, 1], a tanh output, squared error and full-batch Rprop.
    Otherwise: standardised inputs, cross-entropy for classes, minibatch Adam, and the group penalty.
    """

    is_paper_method: bool
    hidden: int
    activation: str
    steps: int
    repeats: int
    # The weakest and the strongest network's penalty, in units of the largest gradient among irrelevant inputs.
    penalty_range: tuple[float, float] = (0, 0)
    # With classes and more inputs than rows, the penalty grows by this power of their ratio.
    width_exponent: float = 0

    def list_aligned_networks(self) -> list[int]:
        """Return the indices of the networks whose units are initialised on single inputs, to find main effects.

        They are the third with the weakest penalties, and the strongest, whose penalty would remove an interaction.
        """
        return [*range(self.repeats // 3), *([self.repeats - 1] if self.repeats > 3 else [])]

    def plan_rounds(self, input_count: int, row_count: int) -> list[tuple[int, int]]:
        """Return (input count, step count) for each round of scoring on data of shape [`row_count`, `input_count`].

        Redundant inputs split their score, so each round keeps the better half, whose scores must then rise.
        """
        if self.is_paper_method:
            return [(input_count, self.steps)]
        # The steps that it takes to find an interaction grow with the inputs, as long as the rows suffice to find one.
        first_step_count = round(self.steps * min(2, max(1, min(input_count, row_count) / WIDE_INPUT_COUNT)) ** 1.5)
        later_step_count = max(1, round(self.steps * LATER_ROUND_STEP_FRACTION))
        halved_counts = [input_count >> shift for shift in range(1, input_count.bit_length())]
        later_rounds = [(count, later_step_count) for count in halved_counts if count >= MIN_ROUND_INPUT_COUNT]
        return [(input_count, first_step_count), *later_rounds]


class SelectionMethod(NamedTuple):
    """What a value of the selector's `method` stands for."""

    ranking_config: NetworkConfig  # the paper's steps 1 and 2
    prediction_config: NetworkConfig  # steps 3 and 5
    fold_count: int
    sizes: str


# The paper gives no width, activation, initial weights or epoch count: these are our interpretation.
PAPER_CONFIG = NetworkConfig(is_paper_method=True, hidden=10, activation="tanh", steps=100, repeats=20)
# Tuned on the benchmark's development data sets, and on its synthetic families with separate seeds.
SPARSE_RANKING_CONFIG = NetworkConfig(
    is_paper_method=False,
    hidden=24,
    activation="relu",
    steps=400,
    repeats=8,
    penalty_range=(0.13, 0.95),
    width_exponent=0.66,
)
SPARSE_PREDICTION_CONFIG = replace(
    SPARSE_RANKING_CONFIG, hidden=32, steps=200, repeats=3, penalty_range=(0.1, 0.6), width_exponent=0.33
)

METHODS = {
    "sparse": SelectionMethod(SPARSE_RANKING_CONFIG, SPARSE_PREDICTION_CONFIG, fold_count=5, sizes="geometric"),
    "paper": SelectionMethod(PAPER_CONFIG, PAPER_CONFIG, fold_count=10, sizes="all"),
}
