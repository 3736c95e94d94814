"""The files of apps/usage, one for each rank."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from perfstudy.readers._files import find, reading, text
from perfstudy.readers.profile import Counter, Profile

VERSION = 1

# Each counter's unit, the keys that add up to it, and how the ranks add up to the whole run.
_COUNTERS: dict[str, tuple[str, list[str], Callable[[list[float]], float]]] = {
    "max_rss": ("B", ["max_rss_kib"], max),
    "cpu_time": ("s", ["user_time", "system_time"], sum),
    "system_time": ("s", ["system_time"], sum),
    "elapsed": ("s", ["elapsed"], max),
    "page_faults": ("", ["minor_faults", "major_faults"], sum),
    "major_page_faults": ("", ["major_faults"], sum),
    "context_switches": ("", ["voluntary_switches", "involuntary_switches"], sum),
    "involuntary_context_switches": ("", ["involuntary_switches"], sum),
}


def read(path: Path) -> Profile:
    ranks: dict[int, dict[str, float]] = {}
    hosts: dict[str, list[dict[str, Any]]] = {}
    for file in find(path, "usage.*.json"):
        with reading(file, "the output of the tool usage"):
            record = json.loads(text(file))
            if record["usage"] != 1:
                raise ValueError(f"its format is {record['usage']}, which needs a newer perfstudy")
            own = {name: sum(float(record[key]) for key in keys) for name, (_, keys, _) in _COUNTERS.items()}
            ranks[int(record["rank"])] = own | {"max_rss": 1024 * own["max_rss"]}
            hosts.setdefault(record["host"], []).append(dict(record["joules"]))
    whole = [
        Counter("", name, total([own[name] for own in ranks.values()]), unit)
        for name, (unit, _, total) in _COUNTERS.items()
    ]
    by_rank = (
        Counter(f"rank {rank}", name, value, _COUNTERS[name][0])
        for rank, own in ranks.items()
        for name, value in own.items()
    )
    return Profile(counters=(*_energy(list(hosts.values())), *whole, *by_rank), ranks=len(ranks))


def _energy(hosts: list[list[dict[str, Any]]]) -> list[Counter]:
    """A part counts only if every host measured it, since a sum over some would pass for all."""
    parts = []
    for part in ("node", "cpu", "gpu"):
        readings = [[rank[part] for rank in ranks if part in rank] for ranks in hosts]
        if all(own and all(own) for own in readings):
            parts.append(Counter("", f"{part}_energy", sum(map(sum, readings)), "J"))
    return [Counter("", "energy", sum(part.value for part in parts), "J"), *parts] if parts else []
