"""The constants that change a run's result, and that no argument sets.

`storage.keys` lists each one, so a run with an edited value gets a key of its own.
"""

TEST_FRACTION = 0.2  # of each class, where a data set has no test set

ADAM_BETA2, ADAM_EPSILON = 0.999, 1e-8  # its first decay rate is the setting `momentum`
LEAKY_RELU_SLOPE = 0.01

# Noise models
CLUSTER_FRACTION = 0.02  # of its class: the size of a cluster of local noise
TEACHER_HIDDEN, TEACHER_MAX_EPOCHS = "100", 30
STUDENT_HIDDEN, DISTILLATION_TEMPERATURE, SOFT_TARGET_FRACTION = "50", 4, 0.5
