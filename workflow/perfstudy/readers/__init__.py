"""One module for each profile format, each with `VERSION` and `read(path) -> Profile`."""

import pkgutil
from importlib import import_module
from pathlib import Path

from perfstudy.readers.profile import Counter, Profile, Region, Unreadable

__all__ = ["Counter", "Profile", "Region", "Unreadable", "names", "read", "version"]


def names() -> list[str]:
    """The readers that a tool file may name."""
    modules = (module.name for module in pkgutil.iter_modules(__path__))
    return sorted(name for name in modules if name != "profile" and not name.startswith("_"))


def version(reader: str) -> int:
    """Rises when a reader would make something else of the same files."""
    return int(import_module(f"{__name__}.{reader}").VERSION)


def read(reader: str, path: Path) -> Profile:
    """Read a folder or a single file. Raises `Unreadable`."""
    profile: Profile = import_module(f"{__name__}.{reader}").read(path)
    return profile
