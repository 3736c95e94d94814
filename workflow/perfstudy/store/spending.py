"""What a study has spent on one machine over all its campaigns, and which attempts it has still open.

The driver writes this before and after each round. What has happened since stands in the attempts' records,
so the sums are right after a driver was killed, and no run has to write anything more.
"""

import time
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from pydantic import BaseModel

from perfstudy.formatting import clock, number
from perfstudy.store import files, lock, record
from perfstudy.store.record import Record

_FILE = "spending.json"


@dataclass(frozen=True, slots=True)
class OpenAttempt:
    step: str  # its hash
    label: str
    nodes: int  # 0 if it costs nothing, as a build on a login node
    limit: float
    case: str = ""  # the hash of the first run of its case

    def node_seconds(self, found: Record) -> float:
        """An attempt that was killed outright has no end, or a late one, and counts up to its limit."""
        started = found.number("started")
        if started is None or found.ending == "blocked":
            return 0
        seconds = max(0.0, (found.number("ended") or time.time()) - started)
        if found.ending == "timeout":  # with the time that it took to die
            return self.nodes * seconds
        return self.nodes * min(seconds, self.limit)


class RunningStep(BaseModel, defer_build=True):
    step: str  # its label
    seconds: float
    log: str


class Outlook(BaseModel, defer_build=True):
    running: list[RunningStep] = []
    spent: float = 0  # node-hours
    expected: float | None = None  # the node-hours that remain, or None while no time is known

    @classmethod
    def of_all(cls, outlooks: Iterable["Outlook"]) -> "Outlook":
        """Add up several machines."""
        parts = list(outlooks)
        known = [each.expected for each in parts if each.expected is not None]
        return cls(
            running=[step for each in parts for step in each.running],
            spent=sum(each.spent for each in parts),
            expected=sum(known) if parts and len(known) == len(parts) else None,
        )

    def lines(self) -> Iterator[str]:
        for each in self.running:
            yield f"Running for {clock(each.seconds)}: {each.step}; its log is {each.log}"
        if self.spent or self.expected:
            remains = f", and about {number(self.expected)} to go" if self.expected else ""
            yield f"Node-hours: {number(self.spent)} spent{remains}."


class Spending(BaseModel, defer_build=True):
    node_seconds: float = 0  # of the attempts that are no longer open
    open: dict[str, OpenAttempt] = {}  # by the path of the record in the machine's folder
    times: dict[str, float] = {}  # the seconds that a run is expected to take, by its case
    is_under_way: bool = False  # whether a round is at work on the open attempts

    def close(self, path: str, found: Record) -> None:
        if not (attempt := self.open.pop(path, None)):
            return
        self.node_seconds += attempt.node_seconds(found)
        if attempt.case and (seconds := telling_time(found)) is not None:
            self.times[attempt.case] = (self.times.get(attempt.case, seconds) + seconds) / 2

    def close_ended(self, machine_folder: Path, alive: Container[str] | None = None) -> dict[str, Record]:
        """Return the records of the attempts that still run. Only steps that are `alive` can, if given."""
        running = {}
        for path, attempt in list(self.open.items()):
            if found := record.read(machine_folder / path):
                if found.ending or (alive is not None and attempt.step not in alive):
                    self.close(path, found)
                else:
                    running[path] = found
        return running

    def outlook(self, machine_folder: Path, running: Mapping[str, Record]) -> Outlook:
        attempts = dict(self.open)  # other threads close attempts meanwhile
        steps, under_way = [], 0.0
        for path in sorted(running.keys() & attempts.keys()):
            found, attempt = running[path], attempts[path]
            seconds = max(0.0, time.time() - (found.started or time.time()))
            log = (machine_folder / path).with_name(Path(found["log"] or "log").name)
            steps.append(RunningStep(step=attempt.label, seconds=round(seconds, 1), log=str(log)))
            under_way += attempt.node_seconds(found)
        expected = expected_node_seconds(attempts.values(), dict(self.times))
        return Outlook(
            running=steps,
            spent=(self.node_seconds + under_way) / 3600,
            expected=None if expected is None else max(0.0, expected - under_way) / 3600,
        )


def telling_time(found: Record) -> float | None:
    """Return how long a run took, unless it ended in a way that says nothing about the next."""
    return found.seconds if found.ending in ("ok", "timeout") else None


def expected_node_seconds(attempts: Iterable[OpenAttempt], times: Mapping[str, float]) -> float | None:
    """Add up the runs. A case that has not run yet is expected to take the median time of the others."""
    runs = [attempt for attempt in attempts if attempt.case]
    if not times:
        return None if runs else 0
    typical = median(times.values())
    return sum(run.nodes * min(times.get(run.case, typical), run.limit) for run in runs)


def read(machine_folder: Path, study: str) -> Spending | None:
    return files.read(Spending, lock.study_folder(machine_folder, study) / _FILE)


def write(machine_folder: Path, study: str, spending: Spending) -> None:
    files.write(lock.study_folder(machine_folder, study) / _FILE, spending.model_dump_json())
