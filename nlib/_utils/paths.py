"""The directories of the package's own files, in a checkout or an installed wheel."""

from pathlib import Path

BUNDLE_DIRECTORY = Path(__file__).resolve().parents[1] / "bundle"  # a wheel's copy of the data, notebooks and paper
ROOT_DIRECTORY = BUNDLE_DIRECTORY if BUNDLE_DIRECTORY.is_dir() else BUNDLE_DIRECTORY.parents[1]
# Output is never written inside an installed package.
SCRATCH_DIRECTORY = Path("scratch").absolute() if ROOT_DIRECTORY == BUNDLE_DIRECTORY else ROOT_DIRECTORY / "scratch"
DATA_DIRECTORY = ROOT_DIRECTORY / "data"
RESULTS_DIRECTORY = DATA_DIRECTORY / "results"  # the store of the published runs
