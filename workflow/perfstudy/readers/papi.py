"""The JSON files of PAPI's high-level API, one for each rank."""

import json
from pathlib import Path
from typing import Any

from perfstudy.readers._files import find, reading, text
from perfstudy.readers._tally import CallPath, Tally
from perfstudy.readers.profile import Profile, Unreadable

VERSION = 2

_NOT_EVENTS = {"name", "parent_region_id", "real_time_nsec", "cycles"}  # "cycles" is only the clock again


def read(path: Path) -> Profile:
    if path.is_dir() and not any(path.rglob("*.json")):
        raise Unreadable(
            f"{path}: PAPI wrote no rank_*.json; the program marks no region with PAPI_hl_region_begin, "
            "or none of the events can be counted here"
        )
    files = find(path, "rank_*.json")
    latest = [file for file in files if not file.parent.name.startswith("papi_hl_output-")]
    tally = Tally()
    for file in latest or files:
        with reading(file, "PAPI's high-level output"):
            record = json.loads(text(file))
            if "cpu in mhz" in record:
                raise ValueError("it is from PAPI 6.0, which records no times; use 7.0 or later")
            events = record.get("event_definitions", {})
            instant = {name for name, event in events.items() if event.get("type") == "instant"}
            for thread in record["threads"].values():
                _read_thread(thread["regions"], instant, tally, file)
    return tally.profile()


def _read_thread(entries: dict[str, Any], instant: set[str], tally: Tally, rank: Path) -> None:
    """A region has one entry for each time that it was entered. Its events include its children's."""
    paths: dict[str, CallPath] = {"-1": ()}
    records = []
    for key in sorted(entries, key=int):
        entry, name = entries[key], str(entries[key]["name"])
        parents = paths[entry.get("parent_region_id", "-1")]
        paths[key] = (*parents, name)
        records.append((paths[key], int(entry["real_time_nsec"]) / 1e9, 1))
        for event, counted in entry.items():
            if event in _NOT_EVENTS or name in parents:
                continue
            value = float(counted["region_value"] if isinstance(counted, dict) else counted)
            add = tally.average if event in instant else tally.count
            add(name, event, value)
            if not parents:  # the outermost regions make up the whole run
                add("", event, value)
    tally.add_tree(records, rank)
