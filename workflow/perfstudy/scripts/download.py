"""The command of a fetch step for a `url`: download, verify and unpack."""

import base64
import hashlib
import shutil
import subprocess
import sys
import tarfile
import tempfile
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
    """tar and unzip write nothing through a link, and nothing outside their folder."""
    if tarfile.is_tarfile(archive):
        command = ["tar", "-xf", str(archive), "--no-same-owner", "--no-same-permissions", "-C", str(folder)]
    elif zipfile.is_zipfile(archive):
        command = ["unzip", "-qo", str(archive), "-d", str(folder)]
    else:
        return False
    folder.mkdir()
    subprocess.run(command, stdin=subprocess.DEVNULL, check=True)
    subprocess.run(["chmod", "-R", "u+rwX,go-w", str(folder)], check=True)
    return True


if __name__ == "__main__":
    try:
        main(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
    except subprocess.CalledProcessError as error:
        sys.exit(error.returncode)  # it has said why
    except (OSError, ValueError, EOFError) as error:
        sys.exit(hidden(f"error: cannot fetch {sys.argv[1]} ({error})"))
