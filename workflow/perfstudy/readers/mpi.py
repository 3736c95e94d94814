"""The files of apps/mpi-timer, one for each rank."""

import json
from pathlib import Path

from perfstudy.readers._files import find, reading, text
from perfstudy.readers._tally import Tally
from perfstudy.readers.profile import Profile, Unreadable

VERSION = 1


def read(path: Path) -> Profile:
    tally, elapsed, ranks = Tally(), 0.0, 0
    files = find(path, "mpi-timer.*.json")
    for file in files:
        with reading(file, "mpi-timer's output"):
            record = json.loads(text(file))
            if record["mpi_timer"] != 1:
                raise ValueError(f"its format is {record['mpi_timer']}, which needs a newer perfstudy")
            elapsed += record["nanoseconds"] / 1e9
            ranks = max(ranks, record["ranks"])
            for name, call in record["functions"].items():
                tally.add("mpi", name, call["nanoseconds"] / 1e9, int(call["calls"]), rank=file)
                if call["bytes"]:
                    tally.count(name, "bytes", call["bytes"], "B")
    if path.is_dir() and len(files) != ranks:
        raise Unreadable(
            f"{path}: has the files of {len(files)} of {ranks} ranks; they are written in MPI_Finalize"
        )
    tally.count("", "mpi_share", min(1.0, tally.seconds("mpi") / elapsed))
    return tally.profile(elapsed)
