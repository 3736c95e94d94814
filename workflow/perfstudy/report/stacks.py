"""Call stacks in the folded format that speedscope and flamegraph.pl read."""

from perfstudy.analysis.profiled import Profiled
from perfstudy.formatting import printable
from perfstudy.readers import Profile
from perfstudy.store.ownership import OutputFolder

FOLDER = "stacks"


def name_of(profiled: Profiled) -> str:
    return f"{FOLDER}/{profiled.case.machine}.{profiled.attempt.folder.name}.folded"


def write(output: OutputFolder, profiled: Profiled, profile: Profile) -> None:
    """Write the stacks into the study's folder, weighted in whole microseconds."""
    if profile.stacks:
        lines = (
            f"{' '.join(printable(stack).split())} {round(seconds * 1e6)}\n"
            for stack, seconds in sorted(profile.stacks.items())
        )
        output.write(name_of(profiled), "".join(lines).encode())
