"""The container of a saved model: an NPZ file of arrays and JSON metadata, which is never unpickled."""

import io
import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from nlib.datasets import limits
from nlib.datasets.errors import convert_read_errors
from nlib.exceptions import InvalidDataError, InvalidParameterError

FORMAT = 1
FORMAT_NAME = "an nlib model"
METADATA_KEY = "nlib_model"  # the array that holds the JSON, in UTF-8


def encode_archive(metadata: dict[str, Any], arrays: dict[str, np.ndarray]) -> bytes:
    """Return the content of a file with the JSON values `metadata` and with `arrays`."""
    text = json.dumps({"format": FORMAT, **metadata}, default=_convert_scalar)
    content = io.BytesIO()
    np.savez(content, allow_pickle=False, **arrays, **{METADATA_KEY: np.frombuffer(text.encode(), np.uint8)})
    return content.getvalue()


def read_archive(file: Path) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """Return the metadata and the arrays in `file`."""
    if not file.is_file():
        raise InvalidParameterError(f"there is no model file {str(file)!r}")
    with convert_read_errors(file.name, FORMAT_NAME), file.open("rb") as stream:
        if not zipfile.is_zipfile(stream):
            raise ValueError("it is not an NPZ file, or it is truncated")
        with zipfile.ZipFile(stream) as archive:
            if (byte_count := sum(entry.file_size for entry in archive.infolist())) > limits.MAX_BYTES:
                raise ValueError(f"it holds {byte_count:,} bytes, over the limit of {limits.MAX_BYTES:,}")
            if f"{METADATA_KEY}.npy" not in archive.namelist():
                raise ValueError(f"it has no array {METADATA_KEY!r}, so `model.save` did not write it")
            metadata = json.loads(_read_array(archive, f"{METADATA_KEY}.npy").tobytes())
            if metadata["format"] > FORMAT:
                raise InvalidDataError(
                    f"{file.name} has the newer format {metadata['format']}, and this nlib reads {FORMAT}; upgrade nlib"
                )
            return metadata, {name.removesuffix(".npy"): _read_array(archive, name) for name in archive.namelist()}


def _read_array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    with archive.open(name) as stream:
        try:
            return np.lib.format.read_array(stream, allow_pickle=False)
        except MemoryError as error:  # a damaged header may declare any shape
            raise ValueError(f"its array {name} does not fit in memory: {error}") from None


def _convert_scalar(value: object) -> object:
    if isinstance(value, np.bool_ | np.integer | np.floating):
        return value.item()
    raise InvalidDataError(f"cannot save the {type(value).__name__} {value!r}; use numbers or strings as labels")
