"""One module for each profile format, each with `VERSION` and `read(path) -> Profile`.

Another package adds one by naming its module in the entry point group `perfstudy.readers`.
A reader imports its library inside `read`, so that stored profiles open where the library is missing.
"""

import math
import pkgutil
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from perfstudy.readers._files import no_library, reading
from perfstudy.readers.profile import Counter, Profile, Region, Unreadable

if TYPE_CHECKING:
    from importlib.metadata import EntryPoints

__all__ = ["Counter", "Profile", "Region", "Unreadable", "exists", "names", "read", "version"]


def names() -> list[str]:
    """List the readers that a tool file may name."""
    return sorted(_bundled() | _installed().names)


def exists(reader: str) -> bool:
    return reader in _bundled() or reader in _installed().names


def version(reader: str) -> int:
    """Return the reader's version, which rises when its result for the same files changes."""
    return int(_module(reader).VERSION)


def read(reader: str, path: Path) -> Profile:
    """Read a folder or a single file. Raises `Unreadable`."""
    module = _module(reader)
    with reading(path, f"{reader} output"):
        profile: Profile = module.read(path)
    if not (profile.counters or profile.left_out or any(region.seconds for region in profile.regions)):
        raise Unreadable(f"{path}: {reader} collected no samples; the run may have been too short")
    for region in profile.regions:
        if not 0 <= region.seconds < math.inf:
            raise Unreadable(f"{path}: {region.name[:80]} took {region.seconds} seconds, which cannot be")
    for counter in profile.counters:
        if not math.isfinite(counter.value):
            raise Unreadable(f"{path}: {counter.name[:80]} is {counter.value}, which cannot be")
    return profile


@cache
def _bundled() -> set[str]:
    modules = (module.name for module in pkgutil.iter_modules(__path__))
    return {name for name in modules if name != "profile" and not name.startswith("_")}


@cache
def _installed() -> "EntryPoints":
    from importlib.metadata import entry_points  # slow to import, and most commands never need it

    return entry_points(group=__name__)


def _module(reader: str) -> ModuleType:
    if reader in _bundled():
        return import_module(f"{__name__}.{reader}")
    if reader not in _installed().names:
        raise Unreadable(f'no reader is called "{reader}"; there are {", ".join(names())}')
    try:
        module: ModuleType = _installed()[reader].load()
    except ImportError as error:
        raise no_library(error) from error
    return module
