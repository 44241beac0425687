"""Time and peak memory of `nlib.load` on a million rows of 50 columns, each in a new process.

python benchmarks/loading.py [CHECKOUT ...] compares this checkout with others, such as a worktree of a release.
"""

import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

ROW_COUNT, COLUMN_COUNT = 1_000_000, 50
LOAD_SCRIPT = """
import resource, sys, time
start_time = time.perf_counter()
import nlib
nlib.load(sys.argv[1], "kind").digest
print(f"{time.perf_counter() - start_time:.1f} s, {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB")
"""


def write_tables(directory: Path) -> list[Path]:
    """Write two CSV files to `directory`: a clean one, and one with semicolons, decimal commas and missing values."""
    rng, files = np.random.default_rng(0), [directory / "clean.csv", directory / "untidy.csv"]
    for file, missing_fraction, separator in zip(files, (0, 0.01), ",;", strict=True):
        columns = {f"x{index}": rng.normal(size=ROW_COUNT).round(5) for index in range(COLUMN_COUNT)}
        columns["kind"] = rng.choice(["cat", "dog", "eel"], ROW_COUNT)
        arrays = [pa.array(values, mask=rng.random(ROW_COUNT) < missing_fraction) for values in columns.values()]
        csv.write_csv(pa.table(arrays, list(columns)), file, csv.WriteOptions(delimiter=separator))
    files[1].write_bytes(files[1].read_bytes().replace(b".", b","))
    return files


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        # In a process of its own, since a child's peak memory starts from its parent's.
        with ProcessPoolExecutor(1) as executor:
            files = executor.submit(write_tables, Path(directory)).result()
        for file in files:
            for checkout in [Path(__file__).parents[1], *map(Path, sys.argv[1:])] * 2:
                output = subprocess.check_output([sys.executable, "-c", LOAD_SCRIPT, file], cwd=checkout, text=True)
                print(file.name, checkout.name, output.strip(), flush=True)
