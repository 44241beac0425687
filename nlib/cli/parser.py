"""The commands' options and help texts."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Callable
from pathlib import Path

from nlib import __version__
from nlib.cli import commands


def build_parser() -> ArgumentParser:
    """Return the parser. Its result's attribute `run_command` is the function that runs the chosen command."""
    parser = ArgumentParser(prog="nlib", description="Label noise and feature scores, for MLPs.")
    parser.add_argument("--version", action="version", version=__version__)
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")

    def add_command(name: str, function: Callable[[Namespace], None], summary: str) -> ArgumentParser:
        subparser = subparsers.add_parser(name, help=summary, description=summary)
        subparser.set_defaults(run_command=function)
        return subparser

    _add_reproduce_arguments(
        add_command("reproduce", commands.run_reproduction, "run every notebook, and write the figures and the paper")
    )
    _add_audit_arguments(
        add_command("audit", commands.write_audit_report, "report which labels of your own table are probably wrong")
    )
    _add_study_arguments(
        add_command("study", commands.write_noise_report, "report how much label noise your own table tolerates")
    )
    _add_predict_arguments(add_command("predict", commands.write_predictions, "apply a saved model to a table"))
    _add_select_arguments(
        add_command(
            "select", commands.write_selection_report, "rank the columns of your own table, and keep the useful ones"
        )
    )
    _add_fill_arguments(
        add_command("fill", commands.fill_store, "train the published grid's missing runs, without the notebooks")
    )
    _add_export_arguments(add_command("export", commands.export_store, "write a store's results as one file"))
    _add_merge_arguments(add_command("merge", commands.merge_stores, "add exported files, or other stores, to a store"))
    return parser


def _add_reproduce_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--profile",
        choices=("default", "smoke", "full"),
        default="default",
        help="default: from stored results, with a sample retrained as a check; smoke: train a tiny grid, and write "
        "to scratch/smoke; full: first train the missing runs of the grid of 10 repeats",
    )
    parser.add_argument("--out", type=Path, metavar="DIR", help="the output directory, instead of the published files")
    parser.add_argument("--fresh", action="store_true", help="ignore the bundled results; writes to scratch/fresh")
    _add_execution_arguments(parser)
    _add_time_budget_argument(parser)


def _add_audit_arguments(parser: ArgumentParser) -> None:
    _add_report_arguments(parser)
    parser.add_argument("--device", default="auto", help="auto, cpu, cuda or cuda:N; the audit always runs on the CPU")
    parser.add_argument("--workers", type=int, metavar="N", help="threads (default: one for each core)")


def _add_study_arguments(parser: ArgumentParser) -> None:
    _add_report_arguments(parser)
    parser.add_argument("--noise", nargs="+", default=["uniform", "flip"], metavar="KIND", help="default: uniform flip")
    parser.add_argument(
        "--rates", nargs="+", type=float, metavar="RATE", help="from 0 to 1 (default: up to the tipping point)"
    )
    parser.add_argument("--hidden", default="100", help="the hidden layers' widths, such as 50-50 (default: 100)")
    parser.add_argument("--repeats", type=int, default=5, metavar="N", help="the number of repeats (default: 5)")
    _add_execution_arguments(parser)


def _add_predict_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path, help="the model.npz of nlib study, or a file from model.save")
    parser.add_argument("table", type=Path, help="a file with the model's input columns, in any format of nlib study")
    parser.add_argument("--out", type=Path, metavar="FILE", help="the CSV file to write (default: standard output)")
    parser.add_argument("--missing", nargs="+", metavar="WORD", help="missing-value markers beside those of training")
    _add_reading_arguments(parser, "the inputs")


def _add_select_arguments(parser: ArgumentParser) -> None:
    _add_report_arguments(parser)
    parser.add_argument(
        "--features", type=int, metavar="N", help="the number of inputs to keep (default: chosen by cross-validation)"
    )
    parser.add_argument("--method", default="sparse", help="sparse (the default), or paper")
    _add_device_argument(parser)


def _add_fill_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("store", type=Path, help="the directory for the new results")
    parser.add_argument("--repeats", type=int, default=10, metavar="N", help="the number of repeats (default: 10)")
    parser.add_argument(
        "--first-repeat",
        type=int,
        default=0,
        metavar="R",
        help="the first repeat's index, to divide work among machines",
    )
    parser.add_argument("--fresh", action="store_true", help="also train the runs that are in the bundled results")
    _add_execution_arguments(parser)
    _add_time_budget_argument(parser)


def _add_export_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("store", type=Path, help="the directory of the results")
    parser.add_argument("file", type=Path, help="a new file, such as results.jsonl.gz")


def _add_merge_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("store", type=Path, help="the directory to add results to")
    parser.add_argument("sources", type=Path, nargs="+", metavar="source", help="an exported file, or a store")


def _add_report_arguments(parser: ArgumentParser) -> None:
    """The options that `audit`, `study` and `select` share. Most are parameters of `nlib.load`."""
    parser.add_argument(
        "table", type=Path, help="a CSV or TSV (also compressed), Excel, Parquet, ARFF or NPZ file, or a built-in name"
    )
    parser.add_argument("--target", metavar="COLUMN", help="the column to predict; with --no-header, its number from 1")
    parser.add_argument(
        "--groups", metavar="COLUMN", help="rows with one value in it, such as a patient's id, stay in one split"
    )
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the output directory for the report")
    parser.add_argument("--test", type=Path, metavar="FILE", help="a test set with the same columns")
    for option, help_text in {
        "--drop": "exclude these columns",
        "--keep": "use these columns, though they look like ids or free text",
        "--categorical": "read these columns as categories, though they hold numbers",
    }.items():
        parser.add_argument(option, nargs="+", action="extend", default=[], metavar="COLUMN", help=help_text)
    parser.add_argument("--missing", nargs="*", metavar="WORD", help="missing-value markers (default: NA, ? and so on)")
    parser.add_argument("--merge-spellings", action=BooleanOptionalAction, help="whether Cat and cat are one value")
    parser.add_argument("--task", default="auto", help="classification or regression, if the target is ambiguous")
    _add_reading_arguments(parser, "the target")
    parser.add_argument("--seed", type=int, default=0, help="the random seed (default: 0)")


def _add_reading_arguments(parser: ArgumentParser, known_columns: str) -> None:
    parser.add_argument("--header", action=BooleanOptionalAction, help="whether the file has a row of column names")
    parser.add_argument("--decimal", choices=(".", ","), metavar="MARK", help="'.' or ',', if the file is ambiguous")
    parser.add_argument("--encoding", help="such as cp1251 (default: Unicode, or else Windows-1252)")
    parser.add_argument("--sheet", metavar="NAME", help=f"of a workbook (default: the one with {known_columns})")


def _add_device_argument(parser: ArgumentParser) -> None:
    parser.add_argument("--device", default="auto", help="auto, cpu, cuda or cuda:N")


def _add_execution_arguments(parser: ArgumentParser) -> None:
    _add_device_argument(parser)
    parser.add_argument("--workers", type=int, metavar="N", help="processes (default: one for each core or GPU)")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="train on this Dask scheduler's workers")


def _add_time_budget_argument(parser: ArgumentParser) -> None:
    parser.add_argument("--time-budget", type=float, metavar="SECONDS", help="stop training cleanly after this time")
