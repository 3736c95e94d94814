"""Which project a results folder is. Each has a store of its own on a machine that ssh leads to.

The laptop's results keep a token, and the addresses at which they have lain. The store there notes its
owner's token and last address. So a moved project finds its store, and a copy gets a new one.
"""

import getpass
import secrets
import socket
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from perfstudy.store import files

_FILE = "store/project.json"


class Project(BaseModel, frozen=True, defer_build=True):
    token: str
    path: str  # of its results folder
    former: list[str] = []  # the paths that it was moved from
    computer: str
    around: int  # the inode of the folder around the results, which stays when they are deleted

    @classmethod
    def of(cls, results: Path) -> "Project":
        """This writes nothing."""
        here = {
            "path": str(results),
            "computer": f"{getpass.getuser()}@{socket.gethostname()}",
            "around": results.parent.stat().st_ino if results.parent.is_dir() else 0,
        }
        stored = _read(results)
        if stored and stored.path == str(results):
            return stored.model_copy(update=here)
        original = _read(Path(stored.path)) if stored else None
        if stored and not (original and original.token == stored.token):
            return stored.model_copy(update={**here, "former": [*stored.former, stored.path]})
        return cls.model_validate({**here, "token": secrets.token_hex(8)})

    def save(self, results: Path) -> None:
        if _read(results) != self:
            files.write(results / _FILE, self.model_dump_json())

    def continues(self, owner: "Project") -> bool:
        """Whether it is that project, perhaps after a move."""
        return self.token == owner.token and owner.path in (self.path, *self.former)

    def replaces(self, owner: "Project") -> bool:
        """Whether it was made where that project's results lay until they were deleted."""
        place = (self.computer, self.path, self.around)
        return not self.former and place == (owner.computer, owner.path, owner.around)


def _read(results: Path) -> Project | None:
    with suppress(OSError, ValueError):
        return Project.model_validate_json((results / _FILE).read_bytes())
    return None
