"""Finding a profile's files, opening them, and saying what is wrong with one."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from perfstudy.formatting import in_natural_order
from perfstudy.readers.profile import Unreadable
from perfstudy.spec.passwords import without_secrets


def find(path: Path, *patterns: str) -> list[Path]:
    """Return `path` if it is a file, or else the matching files under it, rank 2 before rank 10."""
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise Unreadable(f"{path}: no such file or folder")
    files = {
        file
        for file in path.rglob("*")
        if any(map(file.match, patterns)) and file.is_file() and not file.name.startswith(".")
    }
    if not files:
        raise Unreadable(f"{path}: holds no {' or '.join(patterns)}; the tool collected nothing")
    return sorted(files, key=lambda file: in_natural_order(str(file)))


def find_one(path: Path, *patterns: str) -> Path:
    """Find the one file that describes a whole run. An earlier pattern is preferred."""
    files = find(path, *patterns)
    for pattern in patterns:
        files = [file for file in files if file.match(pattern)] or files
    if len(files) > 1:
        found = ", ".join(str(file.relative_to(path)) for file in files[:3])
        raise Unreadable(f"{path}: holds more than one profile ({found}); name one of them")
    return files[0]


@contextmanager
def reading(file: Path, what: str) -> Iterator[None]:
    """Turn a failure to read `file` into `Unreadable`. A reader's own ValueError gives the cause."""
    try:
        if file.is_file() and not file.stat().st_size:
            raise Unreadable(f"{file}: the file is empty")
        yield
    except Unreadable:
        raise
    except ImportError as error:
        raise no_library(error) from error
    except OSError as error:
        raise Unreadable(f"{file}: {error.strerror or _one_line(error)}") from error
    except Exception as error:  # on damaged bytes, parsers and other people's libraries raise anything
        cause = _one_line(error)
        if type(error) is KeyError:
            cause = f"{cause} is missing"
        elif type(error) is not ValueError:
            cause = f"it is cut short, damaged or of another format ({cause})"
        raise Unreadable(f"{file}: cannot be read as {what}: {cause}") from error


def no_library(error: ImportError) -> Unreadable:
    return Unreadable(
        f"its reader's library cannot be loaded here ({_one_line(error)}). "
        "Install that, or `export --raw` and import the results on another computer"
    )


def open_text(file: Path) -> TextIO:
    """Open a file leniently, since symbol names and a program's own output come in any encoding."""
    return file.open(encoding="utf-8-sig", errors="replace")


def text(file: Path) -> str:
    with open_text(file) as stream:
        return stream.read()


def head(file: Path, size: int = 16) -> bytes:
    with file.open("rb") as stream:
        return stream.read(size)


def refuse_raw(file: Path, magic: bytes | tuple[bytes, ...], command: str) -> None:
    if head(file).startswith(magic):
        raise ValueError(f"this is the raw data; read the output of `{command}`")


def require_whole(percentages: list[float], rounding: float) -> None:
    """Raise if the rows do not add up to 100 %, the only sign that a table lost its last rows."""
    if 0 < sum(percentages) < 99 - rounding * len(percentages):
        raise ValueError(f"its rows add up to {sum(percentages):.0f} %, so it is cut short")


def quoted(line: str) -> str:
    """A file that is no profile may hold anything, so hide passwords before the line is cut."""
    return repr(without_secrets(line)[:60])


def _one_line(error: Exception) -> str:
    return " ".join(str(error).split())[:300] or type(error).__name__
