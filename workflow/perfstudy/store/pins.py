"""The commits that `--refetch` has moved git sources to."""

import json
from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter

from perfstudy.store import files


def read(machine_folder: Path) -> dict[str, str]:
    """Return the pinned commits, by each source's unpinned hash. Records stand in for a lost file."""
    with suppress(OSError, ValueError):
        text = (machine_folder / "pins.json").read_bytes()
        return TypeAdapter(dict[str, str]).validate_json(text)
    return {}


def write(machine_folder: Path, pins: dict[str, str]) -> None:
    files.write(machine_folder / "pins.json", json.dumps(pins, indent=1))
