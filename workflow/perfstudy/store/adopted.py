"""Stores copies of a user's files as a finished run. The files themselves are only read."""

import os
import shutil
import stat
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from perfstudy.store import contents, files, record
from perfstudy.store.layout import Store
from perfstudy.store.record import ADOPTED, Record


@dataclass(frozen=True)
class AdoptedRun:
    digest: str
    slug: str
    name: str  # of its log or profile, as the study's pattern would write it
    sources: Mapping[str, Path]  # by their places in the run's folder
    changed: float  # when the last of them was written
    problem: str = ""  # why they cannot be read. Then it has no sources

    def is_in(self, store: Store) -> bool:
        """Whether the store has it whole."""
        attempt = store.standing("runs", self.digest)
        if not attempt or attempt.record.ending != "ok":
            return False
        sizes = (
            (files.size_of(attempt.folder / to), path.stat().st_size) for to, path in self.sources.items()
        )
        return all(copy == original for copy, original in sizes)

    def add_to(self, store: Store) -> None:
        """Its folder appears whole, or not at all."""
        folder = store.new_folder("runs", self.digest, self.slug)
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".adopting-", dir=store.folder) as scratch:
            draft = Path(scratch, "run")
            draft.mkdir()
            for place, path in self.sources.items():
                _copy(path, draft / place)
            notes = {"started": f"{self.changed:.6f}", "folder": str(folder), ADOPTED: self.name}
            files.write(draft / record.RECORD, Record({**notes, "reason": self.problem, "ending": "ok"}).text)
            for under in ("work", "profile"):
                if (draft / under).is_dir():
                    contents.write(draft, under)
            draft.rename(folder)


def _copy(source: Path, target: Path) -> None:
    """A private file stays private. Its time tells the reader of perf whether a binary is newer."""
    status = source.stat()
    target.parent.mkdir(parents=True, exist_ok=True)
    target.touch(stat.S_IMODE(status.st_mode) & 0o666 | 0o600)
    shutil.copyfile(source, target)
    os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))
