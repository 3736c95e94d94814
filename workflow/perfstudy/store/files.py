"""Small helpers for files. Writing is atomic, so no reader sees half a file, even after a crash."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel

M = TypeVar("M", bound=BaseModel)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary file to write, and rename it to `path` if that succeeds."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        yield draft
        draft.replace(path)
    except BaseException as error:
        draft.unlink(missing_ok=True)
        if isinstance(error, OSError):
            raise OSError(error.errno, error.strerror, str(path)) from None
        raise


def write(path: Path, text: str, private: bool = False) -> None:
    """Only its owner can read a `private` file."""
    with replacing(path) as draft:
        if private:
            draft.touch(0o600)
        draft.write_text(text, encoding="utf-8", errors="surrogateescape")


def read(model: type[M], path: Path) -> M | None:
    """Return the model in a JSON file, or None if that is missing or damaged."""
    try:
        return model.model_validate_json(path.read_bytes())
    except (OSError, ValueError):
        return None


def size_of(path: Path) -> int | None:
    try:
        return path.lstat().st_size
    except (OSError, ValueError):
        return None
