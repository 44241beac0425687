"""Profile a compiled epoch on one core, and measure the peak memory of Experiment 1 in one process.

python benchmarks/profile_epoch.py
"""

import resource
import time
from collections import Counter

import torch

import nlib
from nlib.engine.jobs import create_trainer
from nlib.engine.torch_state import configure_torch
from nlib.engine.trainer import StackSpec
from nlib.replication.thesis.grid import BASELINES, NOISES, SCALINGS
from nlib.studies.grid import expand_grid

# The first key that a profiler event's name contains gives its category.
EVENT_CATEGORIES = {
    "aten::mm": "first layer's products",
    "aten::bmm": "later products",
    "cpp_fused": "Adam, activations, loss",
}


def print_epoch_profile(data, hidden, network_count):
    """Print each category's fraction of an epoch on `data`, for a stack of `network_count` networks of `hidden`."""
    runs = expand_grid(data, hidden, rates=[index / 20 for index in range(network_count)], repeats=1)
    trainer = create_trainer(data, StackSpec(runs[0].config, tuple(run.condition for run in runs), compile=True), "cpu")
    trainer.train_epoch()
    with torch.profiler.profile() as profiler:
        trainer.begin_epoch()
    microseconds, start_time = Counter(), time.perf_counter()
    trainer.predict(trainer.backend.full_params, trainer.split.x_val)
    microseconds["validation"] = 1e6 * (time.perf_counter() - start_time)
    for event in profiler.key_averages():
        category = next((name for pattern, name in EVENT_CATEGORIES.items() if pattern in event.key), "Python")
        microseconds[category] += event.self_cpu_time_total
    fractions = (f"{name} {duration / microseconds.total():.0%}" for name, duration in microseconds.most_common())
    print(f"{network_count} x {hidden}:", ", ".join(fractions))


if __name__ == "__main__":
    # The full protocol, since pruning makes new shapes. 800 units train one at a time, so two rates are enough.
    for dataset, (hidden, *_) in BASELINES.items():
        noise_axes = {"rates": [0.2, 0.5]} if hidden == 800 else {"noise": NOISES}
        nlib.study(dataset, hidden, scaling=SCALINGS, repeats=1, workers=1, compile=True, **noise_axes)
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9:.2f} GB")

    torch._dynamo.reset()
    with configure_torch("cpu"), torch._inductor.config.patch({"cpp.enable_kernel_profile": True}):
        for hidden, network_count in [(25, 10), (25, 19), (100, 10), (800, 1)]:
            print_epoch_profile(nlib.load("mnist"), hidden, network_count)
