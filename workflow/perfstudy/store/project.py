"""Which project a results folder is. Each has a store of its own on a machine that ssh leads to.

The laptop's results keep a token, and the addresses at which they have lain. The store there notes its
owner's token and last address. So a moved project finds its store, and a copy gets a new one.
A hard link in the user's cache tells results that were deleted from results that were only renamed.
"""

import getpass
import secrets
import socket
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, Field

from perfstudy.store import files
from perfstudy.store.paths import cache_folder

_FILE = "store/project.json"


class Project(BaseModel, frozen=True, defer_build=True):
    token: str = Field(pattern="^[0-9a-f]+$")
    path: str  # of its results folder
    former: list[str] = []  # the paths that it was moved from
    computer: str
    around: int  # the inode of the folder around the results, which stays when they are deleted
    renamed: list[str] = []  # the tokens of other results that have lain at this path, and still exist

    @classmethod
    def of(cls, results: Path) -> "Project":
        """This writes nothing."""
        here = {
            "path": str(results),
            "computer": f"{getpass.getuser()}@{socket.gethostname()}",
            "around": results.parent.stat().st_ino if results.parent.is_dir() else 0,
        }
        stored = files.read(Project, results / _FILE)
        if stored and stored.path == str(results):
            return stored.model_copy(update=here)
        original = files.read(Project, Path(stored.path, _FILE)) if stored else None
        if stored and not (original and original.token == stored.token):
            return stored.model_copy(update={**here, "former": [*stored.former, stored.path]})
        alive = (files.read(Project, link) for link in _links().glob("*") if link.stat().st_nlink > 1)
        renamed = [each.token for each in alive if each and each.path == str(results)]
        return cls.model_validate({**here, "token": secrets.token_hex(8), "renamed": renamed})

    def save(self, results: Path) -> None:
        if files.read(Project, results / _FILE) != self:
            files.write(results / _FILE, self.model_dump_json())
        with suppress(OSError):  # the cache may lie on another file system
            _links().mkdir(parents=True, exist_ok=True)
            (_links() / self.token).unlink(missing_ok=True)
            (_links() / self.token).hardlink_to(results / _FILE)

    def continues(self, owner: "Project") -> bool:
        """Whether it is that project, perhaps after a move."""
        return self.token == owner.token and owner.path in (self.path, *self.former)

    def replaces(self, owner: "Project") -> bool:
        """Whether it was made where that project's results lay until they were deleted."""
        place = (self.computer, self.path, self.around)
        is_at_its_place = place == (owner.computer, owner.path, owner.around)
        return is_at_its_place and not self.former and owner.token not in self.renamed


def _links() -> Path:
    return cache_folder() / "projects"
