"""The file that carries results between machines: a gzipped tar.

export.json                     first: the format, and the size of the rest
manifest.MACHINE.json
MACHINE/KIND/STEP/...           the last attempt of each step
.bundle/...                     only in a bundle: the study itself
"""

import gzip
import io
import os
import re
import shutil
import tarfile
import zlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from mmap import mmap
from pathlib import Path
from typing import BinaryIO

from pydantic import BaseModel

from perfstudy.spec import limits, lookup
from perfstudy.spec.errors import InputError, Where
from perfstudy.spec.fields import NAME
from perfstudy.store import files, manifest, written
from perfstudy.store.digests import sha256_of
from perfstudy.store.layout import FORMAT, KINDS, RENAMED
from perfstudy.store.manifest import Manifest

_HEADING = "export.json"
BUNDLE = ".bundle"
_MEMBER = re.compile(
    rf"manifest\.{NAME}\.json|{NAME}/{RENAMED}|({NAME}/({'|'.join(KINDS)})/[^/]+|\{BUNDLE})/.+", re.DOTALL
)
_DAMAGE = (
    tarfile.TarError,
    gzip.BadGzipFile,
    EOFError,
    zlib.error,
    ValueError,
    OverflowError,
    RecursionError,
)
_LONGEST_NAME, _DEEPEST = 1000, 100
Member = Path | bytes | Callable[[], bytes | mmap]  # a file, its content, or what gives that when it is due


class _Heading(BaseModel):
    format: int
    bytes: int = 0


def is_export(file: Path) -> bool:
    with suppress(OSError, InputError, *_DAMAGE):
        if file.is_file():
            with tarfile.open(file, "r|gz") as tar:
                return any(_heading(tar, entry, Where(file)) for entry in islice(tar, 1))
    return False


def _is_bundle(file: Path) -> bool:
    with suppress(*_DAMAGE), tarfile.open(file, "r|gz") as tar:
        return any(entry.name.startswith(f"{BUNDLE}/") for entry in tar)
    return False


def write(file: Path, manifests: Sequence[Manifest], members: Mapping[str, Member], size: int = 0) -> None:
    """Write an archive. `size` is about that of all members, by which a reader can refuse it early."""
    if file.exists() and file.stat().st_size and not is_export(file):
        raise InputError(
            "this exists and is not an archive that perfstudy exported. Choose another name.",
            Where(file.absolute()),
        )
    if file.exists() and not any(name.startswith(BUNDLE) for name in members) and _is_bundle(file):
        message = "this is a bundle, which holds more than an export. Choose another name."
        raise InputError(message, Where(file.absolute()))
    first = {_HEADING: _Heading(format=FORMAT, bytes=size).model_dump_json().encode()}
    for each in manifests:
        first[f"manifest.{each.machine}.json"] = manifest.as_text(each).encode()
    with (
        files.replacing(file.absolute()) as draft,
        tarfile.open(draft, "w:gz", compresslevel=4) as tar,
    ):
        for name, member in {**first, **members}.items():
            entry = tarfile.TarInfo(name)  # without the owner's name
            with opened(member) as content:
                content.seek(0, os.SEEK_END)
                entry.size = content.tell()
                content.seek(0)
                tar.addfile(entry, content)
    written.note(sha256_of(file))


def opened(member: Member) -> BinaryIO | mmap:
    if isinstance(member, Path):
        return member.open("rb")
    content = member() if callable(member) else member
    return io.BytesIO(content) if isinstance(content, bytes) else content


def extract(file: Path, folder: Path) -> None:
    """Unpack into an empty folder. Raise if any part is damaged."""
    where = Where(file.absolute())
    try:
        with gzip.open(file) as stream, tarfile.open(fileobj=stream, mode="r|") as tar:
            _extract(tar, folder, where)
            while stream.read(1 << 20):  # the checksum comes last
                pass
    except _DAMAGE as error:
        cause = str(error).partition("\n")[0]
        message = f"this is damaged, or is not an export of perfstudy ({cause}). Export and copy it again."
        raise InputError(message, where) from None


def unpack(file: Path, folder: Path) -> list[Manifest]:
    """Extract an export, and return its manifests."""
    where = Where(file.absolute())
    extract(file, folder)
    manifests = manifest.read_all(folder, where)
    if any(lookup.is_path(name) for each in manifests for name in (each.study, each.machine)):
        raise InputError(
            "this names a file as its study or machine. Rename that, and export it again.", where
        )
    if len({each.study for each in manifests}) != 1:
        raise InputError("this does not contain exactly one study. Export it again.", where)
    return manifests


def _extract(tar: tarfile.TarFile, folder: Path, where: Where) -> None:
    room = min(limits.ARCHIVE_BYTES, shutil.disk_usage(folder).free)
    too_large = InputError(
        f"this unpacks to more than {room / 1e9:.1f} GB, which is the limit or the free space. "
        "Export it without --raw, or in parts with --only.",
        where,
    )
    for number, entry in enumerate(tar):
        room -= entry.size
        if room < 0:
            raise too_large
        if number > limits.ARCHIVE_FILES:
            raise InputError(f"this has over {limits.ARCHIVE_FILES:,} files. Export it without --raw.", where)
        if number == 0:
            if _heading(tar, entry, where).bytes > room:
                raise too_large
        elif len(entry.name) > _LONGEST_NAME or entry.name.count("/") > _DEEPEST or entry.size < 0:
            raise tarfile.ReadError(f"{entry.name[:60]!r} is too deep, or has too long a name")
        elif entry.isfile() and _MEMBER.fullmatch(entry.name) and ".." not in entry.name.split("/"):
            try:
                (folder / entry.name).parent.mkdir(parents=True, exist_ok=True)
                tar.makefile(entry, str(folder / entry.name))
            except (FileExistsError, IsADirectoryError, NotADirectoryError):
                raise tarfile.ReadError(f"{entry.name!r} is both a file and a folder") from None
        else:
            message = f"{entry.name!r} is a link or lies outside the store. Export the study again."
            raise InputError(message, where)


def _heading(tar: tarfile.TarFile, entry: tarfile.TarInfo, where: Where) -> _Heading:
    if entry.name != _HEADING or not entry.isfile() or not (content := tar.extractfile(entry)):
        raise tarfile.ReadError(f"it does not start with {_HEADING}")
    heading = _Heading.model_validate_json(content.read(10_000))
    if heading.format > FORMAT:
        raise InputError(f"this has the newer format {heading.format}. Upgrade perfstudy.", where)
    return heading
