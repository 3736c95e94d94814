"""What of a step's files may leave in an export or a bundle. The store itself stays as it is."""

import mmap
import re
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path, PurePath

from perfstudy.spec import passwords
from perfstudy.spec.errors import InputError, Where
from perfstudy.store import manifest, migrate, record, secrets
from perfstudy.store.archive import Member
from perfstudy.store.manifest import Manifest

ELSEWHERE = "/elsewhere"  # stands for the folder that the results were made in
_LARGE = 10_000_000  # bytes of a file, above which it is not read into memory
# The first has the values of a container's variables, and the second a checksum of each file of a source.
_KEPT_BACK = ("inside.sh", "files")


class Outgoing:
    def __init__(self, folders: Iterable[str]) -> None:
        """`folders` are paths that show who made the results, or for which account."""
        names = (re.escape(name.encode(errors="surrogateescape")) for name in sorted(folders, key=len)[::-1])
        self._folders = re.compile(rb"(?:%b)(?![\w.-])" % (b"|".join(names) or b"(?!)"))

    def manifest(self, found: Manifest) -> Manifest:
        public = {"study_file": PurePath(found.study_file).name, "machine_file": "", "sent": None}
        text = manifest.as_text(found.model_copy(update=public))
        return Manifest.model_validate_json(self._without_folders(text.encode()))

    def members(self, paths: Mapping[str, Path]) -> dict[str, Member]:
        """`paths` are by their names in the archive, MACHINE/KIND/STEP/NAME."""
        members: dict[str, Member] = {}
        steps: dict[tuple[str, ...], secrets.Earlier] = {}
        for name, path in paths.items():
            if (step := tuple(name.split("/")[:3])) not in steps:
                steps[step] = secrets.Earlier.of(path)
            if (earlier := steps[step]).unknown:
                problem = "this step may have printed a secret, which it noted under another key than yours."
                raise InputError(f"{problem} {earlier.remedy}", Where(path.parent))
            is_the_programs = name.count("/") > 3 and not path.parent.name.startswith("again.")
            if is_the_programs or path.stat().st_size > _LARGE:
                members[name] = partial(_of_the_same_size, path, earlier)
            elif path.name not in _KEPT_BACK:
                members[name] = partial(self._ours, path, earlier)
        return members

    def _ours(self, path: Path, earlier: secrets.Earlier) -> bytes:
        if path.name in (record.RECORD, record.CONFIGURE_RECORD) and (found := record.read(path)):
            content = bytearray(found.text.encode())
        else:
            content = bytearray(path.read_bytes())
        if path.suffix == ".sh" or path.name in (record.RECORD, record.CONFIGURE_RECORD):
            content = bytearray(secrets.NOTE.sub(b"", content))  # what is masked needs no marks
        passwords.hide_in_place(content, earlier.found_in(content))
        if path.suffix == ".sh":
            content = bytearray(migrate.script(content))
        return self._without_folders(bytes(content))

    def _without_folders(self, content: bytes) -> bytes:
        return self._folders.sub(ELSEWHERE.encode(), content)


def _of_the_same_size(path: Path, earlier: secrets.Earlier) -> bytes | mmap.mmap:
    """The size of a program's file is on record, so only its passwords are overwritten."""
    if not path.stat().st_size:
        return b""
    with path.open("rb") as file:
        content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
    passwords.hide_in_place(content, earlier.found_in(content))
    return content
