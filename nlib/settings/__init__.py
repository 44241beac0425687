"""The settings that decide a run's result."""

# A setting added after format 1 is listed here with the value that older runs were trained with.
# At that value it stays out of the key, so those runs are still found.
NEUTRAL: dict[str, object] = {
    "dropout": 0.0,
    "min_epochs": 1,
    "remedy": "none",
    "model": "mlp",
    "stopping": "accuracy",
    "optimizer": "adam",
    "momentum": 0.9,
    "weight_decay": 0.0,
    "schedule": "constant",
    "steps_per_epoch": None,
    "initialization": "glorot",
    "center_inputs": False,
    "first_weight_factor": 1.0,
    "first_learning_rate_factor": 1.0,
    "record_curves": False,
}
