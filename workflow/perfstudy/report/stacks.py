"""Call stacks in the folded format that speedscope and flamegraph.pl read."""

from pathlib import Path

from perfstudy.analysis.profiled import Profiled
from perfstudy.formatting import printable
from perfstudy.readers import Profile
from perfstudy.store import files

FOLDER = "stacks"


def name_of(profiled: Profiled) -> str:
    return f"{FOLDER}/{profiled.case.machine}.{profiled.attempt.folder.name}.folded"


def write(folder: Path, profiled: Profiled, profile: Profile) -> None:
    """Write the stacks into the study's folder, weighted in whole microseconds."""
    if profile.stacks:
        (folder / FOLDER).mkdir(exist_ok=True)
        lines = (
            f"{' '.join(printable(stack).split())} {round(seconds * 1e6)}\n"
            for stack, seconds in sorted(profile.stacks.items())
        )
        files.write(folder / name_of(profiled), "".join(lines))


def remove_others(folder: Path, wanted: list[str]) -> None:
    for file in {*(folder / FOLDER).glob("*.folded")} - {folder / name for name in wanted}:
        file.unlink()
