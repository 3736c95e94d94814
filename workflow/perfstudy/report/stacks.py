"""Call stacks in the folded format that speedscope and flamegraph.pl read."""

from collections.abc import Iterable

from perfstudy.analysis.profiled import Profiled
from perfstudy.formatting import printable
from perfstudy.store.ownership import OutputFolder

_FOLDER = "stacks"


def name_of(profiled: Profiled) -> str:
    return f"{_FOLDER}/{profiled.case.machine}.{profiled.attempt.folder.name}.folded"


def write_all(output: OutputFolder, profiles: Iterable[Profiled]) -> list[str]:
    """Write each profile's stacks, remove those of an earlier time, and return the files' names."""
    written = []
    for profiled in profiles:
        if stacks := profiled.stacks():
            lines = (
                f"{' '.join(printable(stack).split())} {round(seconds * 1e6)}\n"  # in whole microseconds
                for stack, seconds in sorted(stacks.items())
            )
            written.append(name_of(profiled))
            output.write(written[-1], "".join(lines).encode())
    for name in output.names(_FOLDER).difference(written):
        output.remove(name)
    return written
