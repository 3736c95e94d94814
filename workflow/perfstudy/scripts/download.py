"""The command of a fetch step for a `url`: download, verify and unpack."""

import base64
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
from urllib.parse import unquote, urlsplit
from urllib.request import Request, urlopen

from perfstudy.spec.passwords import hidden


def main(url: str, sha256: str, destination: Path) -> None:
    with tempfile.TemporaryDirectory(dir=destination.parent) as scratch:
        download, unpacked = Path(scratch, "download"), Path(scratch, "unpacked")
        with urlopen(_request(url), timeout=60) as answer, download.open("wb") as file:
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


def _request(url: str) -> Request:
    """urllib takes no login in an address."""
    parts = urlsplit(url)
    login, _, host = parts.netloc.rpartition("@")
    if not login or not parts.scheme.startswith("http"):
        return Request(url)
    request = Request(parts._replace(netloc=host).geturl())
    request.add_unredirected_header(
        "Authorization", f"Basic {base64.b64encode(unquote(login).encode()).decode()}"
    )
    return request


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _unpack(archive: Path, folder: Path) -> bool:
    """Symbolic links may point anywhere. They are made last, so that nothing is written through one."""
    links: dict[Path, str] = {}
    if tarfile.is_tarfile(archive):
        with tarfile.open(archive) as tar:
            links = _untar(tar, folder)
    elif zipfile.is_zipfile(archive):
        with zipfile.ZipFile(archive) as bundle:
            links = _unzip(bundle, folder)
    for path, target in links.items():
        path.unlink()
        path.symlink_to(target)
    return folder.exists()


def _untar(tar: tarfile.TarFile, folder: Path) -> dict[Path, str]:
    """Python's own safe extraction needs 3.11.4, and Debian 12 has 3.11.2."""
    links: dict[Path, str] = {}
    for member in tar:
        path = _inside(folder, member.name)
        (path if member.isdir() else path.parent).mkdir(parents=True, exist_ok=True)
        if member.isdir():
            continue
        path.unlink(missing_ok=True)
        links.pop(path, None)
        if member.isfile():
            tar.makefile(member, str(path))
            path.chmod(member.mode & (0o755 if member.mode & stat.S_IXUSR else 0o644) | 0o600)
            os.utime(path, (member.mtime, member.mtime))
        elif member.issym():
            path.touch()
            links[path] = member.linkname
        elif member.islnk():
            path.hardlink_to(original := _inside(folder, member.linkname))
            if original in links:
                links[path] = links[original]
        else:
            raise tarfile.TarError(f"{member.name!r} is a device or a pipe")
    return links


def _inside(folder: Path, name: str) -> Path:
    if ".." in name.split("/"):
        raise tarfile.TarError(f"{name!r} leads out of the archive")
    return folder / name.lstrip("/")


def _unzip(bundle: zipfile.ZipFile, folder: Path) -> dict[Path, str]:
    links = {}
    for member in bundle.infolist():
        path, mode = Path(bundle.extract(member, folder)), member.external_attr >> 16
        path.chmod(path.stat().st_mode | mode & 0o111)
        os.utime(path, (time.time(), time.mktime((*member.date_time, 0, 0, -1))))
        if stat.S_ISLNK(mode) and path.is_file():
            links[path] = os.fsdecode(path.read_bytes())
    return links


if __name__ == "__main__":
    try:
        main(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
    except (OSError, ValueError, EOFError, OverflowError, tarfile.TarError, zipfile.BadZipFile) as error:
        sys.exit(hidden(f"error: cannot fetch {sys.argv[1]} ({error})"))
