"""The files of apps/mpi-timer, one for each rank."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from perfstudy.readers._files import find, reading, text
from perfstudy.readers._tally import Tally
from perfstudy.readers.profile import Profile, RankTime, Unreadable

VERSION = 2


def read(path: Path) -> Profile:
    tally, times, ranks = Tally(), [], 0
    files = find(path, "mpi-timer.*.json")
    for file in files:
        with reading(file, "mpi-timer's output"):
            record = json.loads(text(file))
            if record["mpi_timer"] != 1:
                raise ValueError(f"its format is {record['mpi_timer']}, which needs a newer perfstudy")
            times.append(_time_of(record))
            tally.add_rank(file)
            ranks = max(ranks, record["ranks"])
            for name, call in record["functions"].items():
                tally.add("mpi", name, call["nanoseconds"] / 1e9, int(call["calls"]), rank=file)
                if call["bytes"]:
                    tally.count(name, "bytes", call["bytes"], "B")
    if path.is_dir() and len(files) != ranks:
        raise Unreadable(
            f"{path}: has the files of {len(files)} of {ranks} ranks; they are written in MPI_Finalize"
        )
    elapsed = sum(time.elapsed for time in times)
    tally.count("", "mpi_share", min(1.0, tally.seconds("mpi") / elapsed))
    return replace(tally.profile(elapsed), rank_times=tuple(times))


def _time_of(record: dict[str, Any]) -> RankTime:
    calls, elapsed = record["functions"], record["nanoseconds"]
    inside = min(
        elapsed, record.get("main_thread_nanoseconds", sum(call["nanoseconds"] for call in calls.values()))
    )
    on_files = [call for name, call in calls.items() if name.startswith("MPI_File_")]
    in_io = min(inside, sum(call["nanoseconds"] for call in on_files))
    return RankTime(
        elapsed / 1e9, (inside - in_io) / 1e9, in_io / 1e9, sum(int(call["calls"]) for call in on_files)
    )
