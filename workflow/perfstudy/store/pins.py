"""The commits that `--refetch` has moved git sources to."""

import json
from pathlib import Path

from perfstudy.store import files


def read(machine_folder: Path) -> dict[str, str]:
    """Return the pinned commits, by each source's unpinned hash."""
    file = machine_folder / "pins.json"
    return dict(json.loads(file.read_bytes())) if file.exists() else {}


def write(machine_folder: Path, pins: dict[str, str]) -> None:
    files.write(machine_folder / "pins.json", json.dumps(pins, indent=1))
