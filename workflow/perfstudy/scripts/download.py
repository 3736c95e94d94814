"""The command of a fetch step for a `url`: download, verify and unpack."""

import hashlib
import shutil
import sys
import tarfile
import tempfile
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
        for entry in list(top[0].iterdir()) if len(top) == 1 and top[0].is_dir() else top:
            entry.rename(destination / entry.name)


def _unpack(archive: Path, folder: Path) -> bool:
    if tarfile.is_tarfile(archive):
        with tarfile.open(archive) as tar:
            tar.extractall(folder, filter="data")
    elif zipfile.is_zipfile(archive):
        with zipfile.ZipFile(archive) as bundle:
            for member in bundle.infolist():
                path = Path(bundle.extract(member, folder))
                path.chmod(path.stat().st_mode | member.external_attr >> 16 & 0o111)  # keep executables
    return folder.exists()


if __name__ == "__main__":
    try:
        main(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
    except (OSError, ValueError, tarfile.TarError, zipfile.BadZipFile) as error:
        sys.exit(f"error: cannot fetch {sys.argv[1]}: {error}")
