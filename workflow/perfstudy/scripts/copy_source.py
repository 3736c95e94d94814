"""The command of a fetch step for a `path`: copy what the plan listed, and prove that it is unchanged."""

import hashlib
import json
import os
import shutil
import sys
from pathlib import Path


def main(listing: Path, origin: Path, destination: Path) -> None:
    entries = json.loads(listing.read_bytes())
    for name in entries["folders"]:
        (destination / name).mkdir(parents=True, exist_ok=True)
    for name in (".", *entries["folders"]):
        if not (origin / name).stat().st_mode & 0o077:  # what lies in a private folder stays private
            (destination / name).chmod(0o700)
    for name, target in entries["links"].items():
        (destination / name).symlink_to(target)
    for name, planned in entries["files"].items():
        copy = destination / name
        shutil.copy2(origin / name, copy)
        copy.chmod(copy.stat().st_mode | 0o600)
        with copy.open("rb") as file:
            if not planned.startswith(hashlib.file_digest(file, "sha256").hexdigest()):
                sys.exit(f"error: {origin / name} changed after the study was planned; run it again")
    # The user's own make may have generated these. Dated back, they are made again with a build's options.
    for name in entries["untracked"]:
        os.utime(destination / name, (2, 2))  # but not as far as compiled files


if __name__ == "__main__":
    try:
        main(*map(Path, sys.argv[1:]))
    except OSError as error:
        sys.exit(f"error: cannot copy {error.filename}: {error.strerror}")
