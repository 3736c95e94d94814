"""Where a run's ranks landed, as its record notes it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from perfstudy.store.record import Record

_RANK = re.compile(r"(\d{1,9}) (\S+) (\S+) ((?:\d{1,4}-\d{1,4},?)+) (\S+)")


@dataclass(frozen=True)
class Rank:
    number: int
    host: str
    cpus: str  # as Linux lists them
    cores: frozenset[int]  # physical ones, each by the number of its first hardware thread
    gpus: str  # the visible ones, or "" if nothing narrows them


def ranks_of(record: Record) -> tuple[Rank, ...]:
    found = list(filter(None, map(_RANK.fullmatch, record["placement"].split(";"))))
    names = _node_names({m[2] for m in found})
    ranks = (Rank(int(m[1]), names[m[2]], m[3], _expanded(m[4]), m[5].removeprefix("-")) for m in found)
    return tuple(sorted(ranks, key=lambda rank: rank.number))


def nodes_of(record: Record) -> tuple[str, ...]:
    """Return the nodes of a run. Without a launcher, only the first is known."""
    names = _node_names(set(re.findall(r"(?:^|;)\d+ (\S+)", record["placement"])))
    return tuple(sorted(names.values())) or (record["node"] or record["host"],)


def crowded(ranks: Sequence[Rank], threads: int) -> tuple[list[Rank], frozenset[int]] | None:
    """Find among the ranks of one host some that have fewer cores than threads. Return them and the cores."""
    for cores in sorted({rank.cores for rank in ranks}, key=len):
        confined = [rank for rank in ranks if rank.cores <= cores]
        if len(confined) * threads > len(cores):
            return confined, cores
    return None


def was_crowded_needlessly(record: Record, attributes: Mapping[str, str]) -> bool:
    """Whether its threads shared cores on a node with enough. A run that notes `bound` checked itself."""
    if record["bound"] or not record["placement"] or not (cores := attributes.get("node.cores")):
        return False
    ranks, threads = ranks_of(record), int(attributes["threads"])
    on_hosts = ([rank for rank in ranks if rank.host == host] for host in {rank.host for rank in ranks})
    return any(len(own) * threads <= int(cores) and crowded(own, threads) for own in on_hosts)


def answers_in(machine_folder: Path) -> Path:
    """Return the folder in which the runs of a round share what they find, such as the launcher's answers."""
    return machine_folder / "placements"


def forget_answers(machine_folder: Path) -> None:
    for path in answers_in(machine_folder).glob("*"):
        if re.match(r"[0-9a-f]{16}\.", path.name):
            path.unlink(missing_ok=True)


def _node_names(hosts: set[str]) -> dict[str, str]:
    """A rank says NODE@HOST where the scheduler has another name. Some launchers give all the first NODE."""
    names = {host: host.partition("@")[0] for host in hosts}
    if len(set(names.values())) == len(hosts):
        return names
    return {host: host.rpartition("@")[2] for host in hosts}


def _expanded(ranges: str) -> frozenset[int]:
    pairs = re.findall(r"(\d+)-(\d+)", ranges)
    return frozenset(core for first, last in pairs for core in range(int(first), int(last) + 1))
