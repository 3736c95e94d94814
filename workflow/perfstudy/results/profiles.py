"""Caching a run's parsed profile (its normal form) beside the raw data."""

import json
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from perfstudy import readers
from perfstudy.readers import Counter, Profile, Region, Unreadable
from perfstudy.store import contents, files
from perfstudy.store.layout import Attempt

NORMAL_FORM = "profile.json"
RAW = "profile"


def ensure(attempt: Attempt, reader: str, ranks: int = 1) -> None:
    """Bring the normal form up to date. Raises `Unreadable` if that fails, or it has too few ranks."""
    heading = _heading(attempt.folder / NORMAL_FORM)
    if readers.exists(reader) and heading != _current_heading(reader) and _has_raw_data(attempt):
        _read_raw(attempt.folder, reader)
    elif not heading:
        raise Unreadable(f"the raw profile or the reader {reader} is missing")
    if ranks > 1 and (covered := profile_of(attempt, reader).ranks or ranks) < ranks:
        raise Unreadable(
            f"the profile covers {covered} of {ranks} ranks; see that the tool wraps each, for long enough"
        )


def is_lost(attempt: Attempt) -> bool:
    """Whether the normal form is gone, and the raw data too, in whole or in part."""
    return not contents.size_of(attempt.folder / NORMAL_FORM) and not _has_raw_data(attempt)


def _has_raw_data(attempt: Attempt) -> bool:
    # A reader could take the files of some ranks for those of all.
    return (attempt.folder / RAW).is_dir() and not any(contents.lost(attempt, RAW))


def profile_of(attempt: Attempt, reader: str) -> Profile:
    ensure(attempt, reader)
    folder = attempt.folder
    try:
        data = json.loads((folder / NORMAL_FORM).read_text(encoding="utf-8").partition("\n")[2])
        return Profile(
            tuple(Region(**{**region, "by_rank": tuple(region["by_rank"])}) for region in data["regions"]),
            tuple(Counter(**counter) for counter in data["counters"]),
            data["stacks"],
            data["host_seconds"],
            data.get("ranks"),
            data.get("samples"),
        )
    except (OSError, ValueError, KeyError, TypeError):
        if not _has_raw_data(attempt):
            raise Unreadable("the profile is damaged") from None
        return _read_raw(folder, reader)


def _read_raw(folder: Path, reader: str) -> Profile:
    profile = readers.read(reader, folder / RAW)
    with suppress(OSError):  # a read-only store can still be reported
        files.write(folder / NORMAL_FORM, f"{_current_heading(reader)}{json.dumps(asdict(profile))}\n")
    return profile


def _current_heading(reader: str) -> str:
    """Return the file's first line, which tells a stale file without parsing the rest."""
    return json.dumps({"reader": reader, "version": readers.version(reader)}) + "\n"


def _heading(file: Path) -> str:
    try:
        with file.open(errors="replace") as lines:
            return lines.readline()
    except FileNotFoundError:
        return ""
