"""A run's profile: its raw data, and beside it the normal form, which spares reading that again."""

import json
from contextlib import suppress
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from perfstudy import readers
from perfstudy.readers import Counter, Profile, Region, Unreadable
from perfstudy.store import contents, files
from perfstudy.store.files import size_of
from perfstudy.store.layout import Attempt
from perfstudy.store.record import ADOPTED

NORMAL_FORM = "profile.json"
RAW = "profile"
_OF_A_DIAGNOSIS = ("rank_times", "loops", "cpu_vector_bits", "left_out")


def check(attempt: Attempt, reader: str, ranks: int, save: bool) -> None:
    """Raise `Unreadable` unless the profile can be read, and covers all ranks."""
    if ranks == 1 and _heading(attempt.folder / NORMAL_FORM) and not _is_outdated(attempt, reader):
        return
    if (covered := read(attempt, reader, save).ranks or ranks) < ranks:
        raise Unreadable(
            f"the profile covers {covered} of {ranks} ranks; see that the tool wraps each, for long enough"
        )


def save(attempt: Attempt, reader: str) -> None:
    """Bring the normal form up to date."""
    if _is_outdated(attempt, reader):
        with suppress(Unreadable):
            read(attempt, reader, save=True)


def is_lost(attempt: Attempt) -> bool:
    """Whether the normal form is gone, and the raw data too, in whole or in part."""
    return not size_of(attempt.folder / NORMAL_FORM) and not _has_raw_data(attempt)


def raw_data(attempt: Attempt) -> Path:
    """Return what its reader reads. That is a user's own file itself, which may have any name."""
    folder = attempt.folder / RAW
    entries = [*folder.iterdir()] if attempt.record[ADOPTED] and folder.is_dir() else []
    return entries[0] if len(entries) == 1 else folder


def _has_raw_data(attempt: Attempt) -> bool:
    # A reader could take the files of some ranks for those of all.
    return (attempt.folder / RAW).is_dir() and not any(contents.lost(attempt, RAW))


def _is_outdated(attempt: Attempt, reader: str) -> bool:
    """Whether the raw data can give a newer normal form than the stored one, if there is any."""
    heading = _heading(attempt.folder / NORMAL_FORM)
    return readers.exists(reader) and heading != _current_heading(reader) and _has_raw_data(attempt)


def read(attempt: Attempt, reader: str, save: bool = False) -> Profile:
    """Read the normal form, or else the raw data. With `save`, keep what the raw data gives."""
    file = attempt.folder / NORMAL_FORM
    if not _is_outdated(attempt, reader):
        if not _heading(file):
            raise Unreadable(f"the raw profile or the reader {reader} is missing")
        if stored := _normal_form(file):
            return stored
        if not _has_raw_data(attempt):
            raise Unreadable("the profile is damaged")
    profile = readers.read(reader, raw_data(attempt))
    # Loops are read from the program's machine code, which a purge or a move of the store may have taken.
    if (stored := _normal_form(file)) and len(stored.loops) > len(profile.loops):
        profile = replace(profile, loops=stored.loops, left_out=stored.left_out)
    if save:
        with suppress(OSError):  # a read-only store can still be reported
            files.write(file, f"{_current_heading(reader)}{json.dumps(asdict(profile))}\n")
    return profile


def _normal_form(file: Path) -> Profile | None:
    """Return None if it is missing or damaged."""
    try:
        return _profile_of(json.loads(file.read_text(encoding="utf-8").partition("\n")[2]))
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _profile_of(data: dict[str, Any]) -> Profile:
    return Profile(
        tuple(Region(**{**region, "by_rank": tuple(region["by_rank"])}) for region in data["regions"]),
        tuple(Counter(**counter) for counter in data["counters"]),
        data["stacks"],
        data["host_seconds"],
        data.get("ranks"),
        data.get("samples"),
        **{name: _adapter(name).validate_python(data[name]) for name in _OF_A_DIAGNOSIS if data.get(name)},
    )


@cache
def _adapter(field: str) -> TypeAdapter[Any]:
    return TypeAdapter(Profile.__annotations__[field])


def _current_heading(reader: str) -> str:
    """Return the file's first line, which tells a stale file without parsing the rest."""
    return json.dumps({"reader": reader, "version": readers.version(reader)}) + "\n"


def _heading(file: Path) -> str:
    try:
        with file.open(errors="replace") as lines:
            return lines.readline()
    except FileNotFoundError:
        return ""
