"""A parcel is a study with all that it names, packed to run elsewhere. Its YAML files stay as written.

    ROOT/study-HASH/.perfstudy-parcel.json      the index, which says where each name and path now leads
    ROOT/study-HASH/N/FOLDER/*.yaml             the files of one original folder
    ROOT/NAME-HASH/NAME                         a source or an input

Every name and path is resolved by a `Finder`, so packing misses none of them.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from perfstudy.spec.errors import InputError, Where
from perfstudy.spec.tree import Text

INDEX = ".perfstudy-parcel.json"
Kind = Literal["study", "machine", "application", "tool", "environment"]
Role = Kind | Literal["template", "source", "file", "container", "address"]


class Supply(BaseModel):
    """What a parcel knows of a source."""

    model_config = ConfigDict(frozen=True, defer_build=True)
    commit: str = ""
    tree: str = ""  # where its files are; without them, the step fetches that commit itself
    is_complete: bool = False  # whether the application's `fetch` commands have run in the tree


class Index(BaseModel):
    """Paths are relative to the folder that it is in."""

    model_config = ConfigDict(defer_build=True)
    paths: dict[str, str] = {}  # by `FileReference.key`
    sources: dict[str, Supply] = {}  # by `Source.name`
    commits: dict[str, dict[str, str]] = {}  # of each sweep over commits, with their subjects
    texts: dict[str, str] = {}  # of the templates and conda files at those commits
    packages: dict[str, list[str]] = {}  # "NAME VERSION BUILD" lines, by the hash of a conda environment
    fingerprint: str = ""  # of all that can change a result
    is_sent: bool = False  # it came through ssh, so this host is its machine


@dataclass(frozen=True, eq=False)
class FileReference:
    """A name or path in a study. `text` is `entry` with the case's variables expanded."""

    role: Role
    entry: Text
    text: str
    extender: Path | None = None  # the file whose `extends` it is

    def key(self, folder: str) -> str:
        """`folder` is the number of the folder that it is written in, or "" for the command line."""
        return " ".join([folder, self.role, self.extender.name if self.extender else "", self.text])


def index_folder(study: Path) -> Path:
    """Return where the index is, if this study's file is in a parcel."""
    return study.parent.parent.parent


def index_of(study: Path) -> Index:
    """Return the index of the parcel that a study's file is in, or an empty one."""
    path = index_folder(study) / INDEX
    try:
        return Index.model_validate_json(path.read_bytes())
    except OSError:
        return Index.model_construct()
    except ValidationError:
        raise InputError("this index is damaged. Unpack or send the study again.", Where(path)) from None
