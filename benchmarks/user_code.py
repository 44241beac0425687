"""What a user's own code costs: a loss against a built-in one, and a module against a tuned plain torch loop.

python benchmarks/user_code.py [losses] [modules] [--device cuda:0]

Each figure is the median time of an epoch with its validation, on one core. The contenders take turns.
"""

import argparse
import time
from statistics import median

import torch
from torch.nn.functional import cross_entropy

import nlib
from nlib.engine.jobs import create_trainer
from nlib.engine.torch_state import configure_torch
from nlib.engine.trainer import StackSpec
from nlib.studies.grid import expand_grid

ROUND_COUNT, BATCH_SIZE = 7, 128


def compute_gce_loss(logits, targets):
    """Return the loss of remedy="gce", as a user would write it."""
    return (1 - logits.softmax(1).gather(1, targets[:, None])[:, 0] ** 0.7) / 0.7


def create_nlib_epoch(data, device, run_count=1, compile=False, **settings):
    """Return a function that trains a stack of `run_count` runs for one epoch."""
    rates = [index / 20 for index in range(run_count)]
    specs = expand_grid(data, rates=rates, repeats=1, batch_size=BATCH_SIZE, patience=300, **settings)
    stack = StackSpec(specs[0].config, tuple(spec.condition for spec in specs), compile=compile)
    return create_trainer(data, stack, device).train_epoch


def create_plain_epoch(data, device, is_tuned, compile=False):
    """Return a function that trains the CNN for one epoch on tensors in memory. Tuned: channels last, fused Adam."""
    memory_format = torch.channels_last if is_tuned else torch.contiguous_format
    x = (torch.tensor(data.x).view(-1, 1, 28, 28) / 255).to(device, memory_format=memory_format)
    y, validation_count = torch.tensor(data.y, device=device), len(x) // 10
    module = nlib.create_cnn((1, 28, 28), 10).to(device, memory_format=memory_format)
    optimizer = torch.optim.Adam(module.parameters(), fused=is_tuned)
    forward = torch.compile(module, dynamic=False) if compile else module

    def train_epoch():
        module.train()
        with torch.enable_grad():
            for batch in (torch.randperm(len(x) - validation_count, device=device) + validation_count).split(
                BATCH_SIZE
            ):
                optimizer.zero_grad()
                cross_entropy(forward(x[batch]), y[batch]).backward()
                optimizer.step()
        module.eval()
        predictions = torch.cat([module(chunk).argmax(1) for chunk in x[:validation_count].split(BATCH_SIZE)])
        return (predictions == y[:validation_count]).sum().item()

    return train_epoch


def print_comparison(title, epochs):
    """Print the time of each function in `epochs`, and its ratio to that of the first."""
    durations = {name: [] for name in epochs}
    for _ in range(ROUND_COUNT + 1):
        for name, train_epoch in epochs.items():
            start_time = time.perf_counter()
            train_epoch()
            durations[name].append(time.perf_counter() - start_time)
    seconds = {name: median(values[1:]) for name, values in durations.items()}  # the first round compiles
    baseline = next(iter(seconds.values()))
    cells = (f"{name} {1000 * value:.1f} ms ({value / baseline:.2f})" for name, value in seconds.items())
    print(f"{title}:", ", ".join(cells), flush=True)


def compare_losses(device):
    """Print the cost of a user's GCE against the built-in one, at 100 units."""
    remedies = {"built-in": "gce", "user's": nlib.Remedy("own", loss=compute_gce_loss)}
    for compile in (False, True):
        for data in (nlib.load("mnist").head(12_000), nlib.load("dna")):
            for run_count in (1, 10):
                epochs = {
                    name: create_nlib_epoch(data, device, run_count, compile, remedy=remedy)
                    for name, remedy in remedies.items()
                }
                print_comparison(f"{data.name}, {run_count} x 100 units, {compile=}", epochs)


def compare_modules(device):
    """Print the cost of the module backend against plain loops, on the built-in CNN."""
    data = nlib.load("mnist").head(3000 if device == "cpu" else None)
    epochs = {
        "tuned loop": create_plain_epoch(data, device, is_tuned=True),
        "nlib": create_nlib_epoch(data, device, hidden=None, modules="cnn"),
        "default loop": create_plain_epoch(data, device, is_tuned=False),
        "tuned and compiled loop": create_plain_epoch(data, device, is_tuned=True, compile=True),
    }
    print_comparison("CNN", epochs)


if __name__ == "__main__":
    comparisons = {"losses": compare_losses, "modules": compare_modules}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(comparisons))
    parser.add_argument("--device", default="cpu")
    arguments = parser.parse_args()
    with configure_torch(arguments.device):
        for name in arguments.names:
            comparisons[name](arguments.device)
