"""The summary of Intel's Application Performance Snapshot: its text, or the data inside its older HTML."""

import json
import re
from pathlib import Path

from perfstudy.readers._files import find_one, reading, text
from perfstudy.readers._tally import Tally, counter_name
from perfstudy.readers.profile import Profile

VERSION = 2

_LINE = re.compile(r"([^:]++): *+(\d[\d.]*+) *+(%|\w*+)(?:[ (]*+(\d[\d.]*+) ?%)?.*")
_CALL = re.compile(r"(?:MPI_)?(\w++):? ++(\d[\d.]*+) s(?:ec)?\b.*")
_UNITS = {
    "elapsed_time": "s",
    "mpi_time": "s",
    "mpi_imbalance": "s",
    "openmp_imbalance": "s",
    "serial_time": "s",
    "sp_gflops": "GFLOP/s",
    "dp_gflops": "GFLOP/s",
    "ipc_rate": "",
    "cpi_rate": "",
    "physical_core_utilization": "%",
    "memory_stalls": "%",
    "cache_stalls": "%",
    "dram_stalls": "%",
    "vectorization": "%",
}
_JSON_KEYS = {"elapsed_time": "WALLCLOCK", "mpi_time": "MPI_TIME", "mpi_imbalance": "MPI_IMBALANCE"}
_TRANSFERS = {"data_read": "bytes_read", "data_written": "bytes_written"}
_BYTES = {"B": 1, "KB": 1e3, "MB": 1e6, "GB": 1e9, "TB": 1e12}


def read(path: Path) -> Profile:
    file = find_one(path, "summary.txt", "*.txt", "*.json", "*.html")
    with reading(file, "an APS summary"):
        summary = text(file)
        if data := re.search(r"\A\s*+(?=\{)|var json *= *", summary):
            return _from_json(summary[data.end() :])
        return _from_text(summary)


def _from_text(summary: str) -> Profile:
    lines = [line.strip() for line in summary.splitlines() if line.strip() and line.strip()[0] != "|"]
    figures = {counter_name(line[1]): line for line in map(_LINE.fullmatch, reversed(lines)) if line}
    if "elapsed_time" not in figures:
        raise ValueError('it has no line "Elapsed Time"')
    if "Memory Footprint" not in summary and "Graphical representation" not in summary:
        raise ValueError("it is cut short before its memory footprint")
    ranks = int(figures["number_of_ranks"][2]) if "number_of_ranks" in figures else 1

    tally = Tally()
    tally.count("", "ranks", ranks)
    for name, line in reversed(figures.items()):
        if name in _UNITS:
            tally.count("", name, float(line[2]), _UNITS[name])
        if name in _TRANSFERS:
            tally.count("", _TRANSFERS[name], float(line[2]) * _BYTES[line[3].upper()], "B")
        if name == "mpi_time" and line[4]:
            tally.count("", "mpi_share", float(line[4]) / 100)
    top = next((index for index, line in enumerate(lines, 1) if line.startswith("Top 5 MPI")), len(lines))
    for call in map(_CALL.fullmatch, lines[top : top + 5]):
        if not call:
            break
        tally.add("mpi", f"MPI_{call[1]}", float(call[2]) * ranks)  # APS gives the mean
    return tally.profile(float(figures["elapsed_time"][2]) * ranks, ranks)


def _from_json(data: str) -> Profile:
    report, _ = json.JSONDecoder().raw_decode(data)
    tally, ranks = Tally(), int(report["INFO"].get("NUM_RANKS") or 1)
    tally.count("", "ranks", ranks)
    for name, key in _JSON_KEYS.items():
        if report.get(key) and report[key][f"{key}_VAL"][0].isdigit():
            tally.count("", name, float(report[key][f"{key}_VAL"].rstrip("s")), "s")
    if report.get("MPI_TIME"):
        tally.count("", "mpi_share", float(report["MPI_TIME"]["MPI_TIME_PERC"].rstrip("%")) / 100)
    total = float(report["WALLCLOCK"]["WALLCLOCK_VAL"].rstrip("s")) * ranks
    for call, percent in (report.get("TOP_5") or {}).items():
        tally.add("mpi", f"MPI_{call.removeprefix('MPI_')}", float(percent) / 100 * total)
    return tally.profile(total)
