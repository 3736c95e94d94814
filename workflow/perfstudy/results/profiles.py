"""Caching a run's parsed profile (its normal form) beside the raw data."""

import json
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from perfstudy import readers
from perfstudy.readers import Counter, Profile, Region, Unreadable
from perfstudy.store import files

NORMAL_FORM = "profile.json"
RAW = "profile"


def ensure(folder: Path, reader: str) -> None:
    """Bring the normal form up to date. Raises `Unreadable` if that is impossible."""
    file = folder / NORMAL_FORM
    if not (folder / RAW).is_dir() or not readers.exists(reader):
        if not file.exists():
            raise Unreadable(f"the raw profile or the reader {reader} is missing")
    elif _heading(file) != _current_heading(reader):
        _read_raw(folder, reader)


def profile_of(folder: Path, reader: str) -> Profile:
    ensure(folder, reader)
    try:
        data = json.loads((folder / NORMAL_FORM).read_text(encoding="utf-8").partition("\n")[2])
        return Profile(
            tuple(Region(**{**region, "by_rank": tuple(region["by_rank"])}) for region in data["regions"]),
            tuple(Counter(**counter) for counter in data["counters"]),
            data["stacks"],
            data["host_seconds"],
        )
    except (OSError, ValueError, KeyError, TypeError):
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
