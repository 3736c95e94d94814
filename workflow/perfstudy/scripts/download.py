"""The command of a fetch step for a `url`: download, verify and unpack."""

import hashlib
import os
import shutil
import stat
import sys
import tarfile
import tempfile
import time
import zipfile
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import urlopen


def main(url: str, sha256: str, destination: Path) -> None:
    with tempfile.TemporaryDirectory(dir=destination.parent) as scratch:
        download, unpacked = Path(scratch, "download"), Path(scratch, "unpacked")
        with urlopen(url, timeout=60) as answer, download.open("wb") as file:
            shutil.copyfileobj(answer, file)
        with download.open("rb") as file:
            found = hashlib.file_digest(file, "sha256").hexdigest()
        if found != sha256:
            sys.exit(f"error: the download has sha256 {found}, not {sha256}")
        if not _unpack(download, unpacked):
            download.rename(destination / (Path(urlsplit(url).path).name or download.name))
            return
        top = list(unpacked.iterdir())
        for entry in list(top[0].iterdir()) if len(top) == 1 and _is_folder(top[0]) else top:
            entry.rename(destination / entry.name)


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _unpack(archive: Path, folder: Path) -> bool:
    if tarfile.is_tarfile(archive):
        with tarfile.open(archive) as tar:
            tar.extractall(folder, filter=_like_tar)
    elif zipfile.is_zipfile(archive):
        with zipfile.ZipFile(archive) as bundle:
            _unzip(bundle, folder)
    return folder.exists()


def _like_tar(member: tarfile.TarInfo, folder: str) -> tarfile.TarInfo | None:
    """Let a symbolic link point anywhere. Both filters refuse to write through one that leads outside."""
    if member.issym():
        return tarfile.tar_filter(member, folder).replace(
            uid=os.getuid(), gid=os.getgid(), uname="", gname=""
        )
    return tarfile.data_filter(member, folder)


def _unzip(bundle: zipfile.ZipFile, folder: Path) -> None:
    links = {}
    for member in bundle.infolist():
        path, mode = Path(bundle.extract(member, folder)), member.external_attr >> 16
        path.chmod(path.stat().st_mode | mode & 0o111)
        os.utime(path, (time.time(), time.mktime((*member.date_time, 0, 0, -1))))
        if stat.S_ISLNK(mode) and path.is_file():
            links[path] = os.fsdecode(path.read_bytes())
    for path, target in links.items():  # last, so that nothing is written through one
        path.unlink()
        path.symlink_to(target)


if __name__ == "__main__":
    try:
        main(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
    except (OSError, ValueError, tarfile.TarError, zipfile.BadZipFile) as error:
        sys.exit(f"error: cannot fetch {sys.argv[1]}: {error}")
