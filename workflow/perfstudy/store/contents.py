"""Finds the files that a finished step has lost, by the list that it wrote as it ended."""

import os
from collections.abc import Iterator
from pathlib import Path

from perfstudy.store.files import size_of
from perfstudy.store.layout import Attempt
from perfstudy.store.record import RECORD

LIST = "contents"  # "SIZE PATH" entries, each ended by a NUL, and then the word "end"


def is_listed(attempt: Attempt) -> bool:
    """Whether the attempt wrote a list of its files."""
    return bool(attempt.record["contents"])


def write(folder: Path, under: str) -> None:
    """Write the list for a step that no supervisor ran, such as a fetch."""
    entries = [
        f"{'-' if path.is_dir() and not path.is_symlink() else size_of(path)} {path.relative_to(folder)}\0"
        for path in (folder / under).rglob("*")
    ]
    (folder / LIST).write_bytes(os.fsencode("".join([f"- {under}\0", *entries, "end"])))
    with (folder / RECORD).open("a") as record:
        record.write("contents=listed\n")


def sizes(folder: Path) -> dict[str, str] | None:
    """Return each path's size, or "-" for a folder. Return None if the list itself is lost."""
    try:
        *entries, last = os.fsdecode((folder / LIST).read_bytes()).split("\0")
    except OSError:
        return None
    return {path: size for size, _, path in (e.partition(" ") for e in entries)} if last == "end" else None


def lost(attempt: Attempt, under: str = "") -> Iterator[str]:
    """Yield the files at or under this path that are gone or have another size."""
    if not is_listed(attempt):
        return
    if (listed := sizes(attempt.folder)) is None:
        yield LIST
        return
    for path, size in listed.items():
        if f"{path}/".startswith(f"{under}/" if under else ""):
            found = size_of(attempt.folder / path)
            if found is None or size not in ("-", str(found)):
                yield path
