"""The key of a stored run. Every string here is part of the store's format, and stays when a Python name changes."""

from nlib import hyperparameters
from nlib._utils.hashing import compute_digest
from nlib.datasets.dataset import Dataset
from nlib.noise.conditions import NoiseCondition
from nlib.remedies.label_filters import CleanlabFilter
from nlib.settings import NEUTRAL
from nlib.settings.modules import ModuleSpec
from nlib.settings.training_config import TrainingConfig, get_stopping_criterion

TEACHER_NOISES = {"confusion", "distilled"}
# The kinds of noise whose hyperparameters `list_edited_hyperparameters` lists. Any other may use all of theirs.
LISTED_NOISE_KINDS = {"matrix", "labels", "local", "dilution", *TEACHER_NOISES}


def compute_run_key(data: Dataset, config: TrainingConfig, condition: NoiseCondition) -> str:
    """Return the key of `config` trained on `data` under `condition`. It ignores device, precision and versions."""
    settings: dict[str, object] = {
        "hidden": config.hidden,
        "activation": config.activation,
        "scaling": config.scaling,
        "repeat": config.repeat,
        "seed": config.seed,
        "max_epochs": config.max_epochs,
        "patience": config.patience,
        "batch_size": config.batch_size,
        "learning_rate": config.learning_rate,
        "validation": config.validation,
        "dropout": config.dropout,
        "min_epochs": config.min_epochs,
        "remedy": config.remedy.digest,
        "model": config.model.digest if config.model else "mlp",
        "stopping": get_stopping_criterion(config, condition),
        "optimizer": config.optimizer,
        "momentum": config.momentum,
        "weight_decay": config.weight_decay,
        "schedule": config.schedule.digest,
        "steps_per_epoch": config.steps_per_epoch,
        "initialization": config.initialization,
        "center_inputs": config.center_inputs,
        "first_weight_factor": config.first_weight_factor,
        "first_learning_rate_factor": config.first_learning_rate_factor,
        "record_curves": config.record_curves,
    }
    label_filter = config.remedy.value.label_filter
    if isinstance(config.model, ModuleSpec) or not (label_filter is None or type(label_filter) is CleanlabFilter):
        settings["sample_shape"] = data.sample_shape  # the data's digest covers only the flattened samples
    settings = {name: value for name, value in settings.items() if name not in NEUTRAL or NEUTRAL[name] != value}
    scopes = {"all", config.activation, condition.kind, "holdout" if data.x_test is None else "all"}
    if condition.kind not in LISTED_NOISE_KINDS:
        scopes |= LISTED_NOISE_KINDS
    return compute_digest(data.digest, settings | list_edited_hyperparameters(scopes), condition.digest)


def list_edited_hyperparameters(scopes: set[str] | None = None) -> dict[str, object]:
    """Return, by stored name, the hyperparameters that differ from their released value.

    With `scopes`, only those that one of these activations or noises uses.
    """
    entries = {  # stored name: (value, released value, the activations or noises that use it)
        "test_fraction": (hyperparameters.TEST_FRACTION, 0.2, {"holdout"}),
        "adam_beta2": (hyperparameters.ADAM_BETA2, 0.999, {"all"}),
        "adam_epsilon": (hyperparameters.ADAM_EPSILON, 1e-8, {"all"}),
        "leak": (hyperparameters.LEAKY_RELU_SLOPE, 0.01, {"leaky_relu"}),
        "cluster_fraction": (hyperparameters.CLUSTER_FRACTION, 0.02, {"local"}),
        "teacher_hidden": (hyperparameters.TEACHER_HIDDEN, "100", TEACHER_NOISES),
        "teacher_epochs": (hyperparameters.TEACHER_MAX_EPOCHS, 30, TEACHER_NOISES),
        "student_hidden": (hyperparameters.STUDENT_HIDDEN, "50", {"distilled"}),
        "temperature": (hyperparameters.DISTILLATION_TEMPERATURE, 4, {"distilled"}),
        "soft_fraction": (hyperparameters.SOFT_TARGET_FRACTION, 0.5, {"distilled"}),
    }
    return {
        name: value
        for name, (value, released_value, used_by) in entries.items()
        if value != released_value and (scopes is None or scopes & used_by)
    }
