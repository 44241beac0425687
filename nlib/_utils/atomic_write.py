"""Write a file so that a reader sees all of it or none of it."""

import os
import uuid
from pathlib import Path


def write_atomically(file: Path, content: bytes) -> None:
    """Write `content` to a temporary file, sync it to disk, and rename it to `file`."""
    temporary_path = file.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with temporary_path.open("wb") as stream:
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        temporary_path.replace(file)
    except OSError as error:
        raise OSError(error.errno, f"cannot write {file}: {error.strerror}") from None
    finally:
        temporary_path.unlink(missing_ok=True)
