"""Finds a finished run that has lost a file which its judging needs."""

import glob
import os
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from pathlib import Path

from perfstudy.results.extraction import file_pattern
from perfstudy.spec.rules import Rules
from perfstudy.spec.shell import expanded
from perfstudy.store import contents
from perfstudy.store.files import size_of
from perfstudy.store.layout import Attempt


def passes(attempt: Attempt) -> list[str]:
    """Return the suffix of each pass's log and working folder."""
    return [f".{index + 1}" if index else "" for index in range(len(attempt.record.wall_times))]


def reason_for(lost: str) -> str:
    return f"its {lost} was deleted or emptied after it ran, or was not exported"


def lost_files(attempt: Attempt, rules: Rules, attributes: Mapping[str, str]) -> Iterator[str]:
    names = [
        (expanded(file, attributes), file_pattern(file, attributes)) for file in rules.files_read(attributes)
    ]
    for suffix in passes(attempt):
        if not size_of(attempt.folder / f"log{suffix}"):  # a step ends its log with a newline
            yield f"log{suffix}"
        for name, pattern in names:
            path, pattern = (os.path.normpath(f"work{suffix}/{each}") for each in (name, pattern))
            under = f"work{suffix}" if glob.has_magic(pattern) else path
            for found in contents.lost(attempt, under):
                if found == contents.LIST:
                    # Without the list, a file that holds anything is taken to be whole.
                    if not any(map(size_of, _present(attempt, path, pattern))):
                        yield path
                elif f"{found}/".startswith(f"{path}/") or fnmatchcase(found, pattern.replace("**/", "*")):
                    yield found


def _present(attempt: Attempt, path: str, pattern: str) -> list[Path]:
    matches = glob.glob(pattern, root_dir=attempt.folder, recursive=True)  # noqa: PTH207 - it may hold ..
    return [attempt.folder / name for name in (path, *matches)]
