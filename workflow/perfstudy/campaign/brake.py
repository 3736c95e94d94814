"""Keeps runs from starting when the node-hours are used up, or when their case only times out."""

import secrets
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from math import ceil, inf
from pathlib import Path

from perfstudy.batch.dispatcher import Oversight
from perfstudy.batch.packing import BatchStep
from perfstudy.campaign.machine_plan import MachinePlan
from perfstudy.formatting import counted, number
from perfstudy.plan.cost import Costs
from perfstudy.plan.steps import Run
from perfstudy.plan.work import PlannedAttempt, Work
from perfstudy.spec.fields import duration
from perfstudy.store import placement, record, spending
from perfstudy.store.hashes import digest_of
from perfstudy.store.record import Record
from perfstudy.store.spending import OpenAttempt, Outlook, Spending


class Brake(Oversight):
    """It serves one round, whose attempts it opens in the study's `spending`."""

    def __init__(self, here: MachinePlan, work: Work, spent: Spending, max_node_hours: float | None) -> None:
        self._here, self._folder, self._spending = here, work.store.folder, spent
        self._most = inf if max_node_hours is None else 3600 * max_node_hours
        costs = Costs(here.plan, work.store)
        self._attempts = {str(attempt.record): costs.opened(attempt) for attempt in work.attempts}
        due = {each.step for each in self._attempts.values()}
        in_jobs = {path: each for path, each in spent.open.items() if each.step in work.submitted}
        spent.open = in_jobs | {self._relative(path): each for path, each in self._attempts.items()}
        spent.times = costs.times() if due else {}
        self._patient: set[str] = set()  # the cases whose runs never wait for a timeout
        self._timed_out: dict[str, float] = {}  # the limit, by case
        if due:
            for runs in here.plan.repeats:
                self._recall(runs, work, due)
        self._token = secrets.token_hex()  # tells this round's marks from earlier ones
        self._promised = 0.0  # node-seconds, to the local runs that are under way
        self._changed = threading.Condition()
        self.stopped: list[OpenAttempt] = []  # for lack of node-hours

    def node_seconds_left(self) -> float:
        return self._most - self._spending.node_seconds

    def covers_every_limit(self) -> bool:
        return sum(each.nodes * each.limit for each in self._attempts.values()) <= self.node_seconds_left()

    def revised(self, step: BatchStep) -> BatchStep:
        if not (case := self._attempts[step.record].case):
            return step
        mark = ""
        if case not in self._patient:
            mark = str(placement.answers_in(self._folder) / digest_of(case=case, round=self._token))
        return replace(step, expected=self._spending.times.get(case), timeout_mark=mark)

    def holds_back(self, step: BatchStep) -> bool:
        return self._only_times_out(self._attempts[step.record].case)

    @contextmanager
    def permission(self, attempt: PlannedAttempt) -> Iterator[bool]:
        """Yield whether a step may start on this host. It waits for runs beside it that may leave enough."""
        opened = self._attempts[str(attempt.record)]
        most = opened.nodes * opened.limit
        with self._changed:
            self._changed.wait_for(
                lambda: not self._promised or self._promised + most <= self.node_seconds_left()
            )
            is_allowed = not most or (
                most <= self.node_seconds_left() and not self._only_times_out(opened.case)
            )
            promise = ceil(most) if is_allowed else 0
            self._promised += promise
        try:
            yield is_allowed
        finally:
            with self._changed:
                self._promised -= promise
                self._changed.notify_all()

    def note_end(self, attempt: PlannedAttempt, found: Record) -> None:
        opened = self._attempts[str(attempt.record)]
        with self._changed:
            self._spending.close(self._relative(str(attempt.record)), found)
            if opened.case and found.ending == "ok":
                self._patient.add(opened.case)
            elif opened.case and found.ending == "timeout":
                self._timed_out[opened.case] = found.number("time_limit") or opened.limit

    def note_held_back(self, attempt: PlannedAttempt) -> None:
        """A run that waits for a longer limit is blocked. One that waits for node-hours stays pending."""
        opened = self._attempts[str(attempt.record)]
        if not self._only_times_out(opened.case):
            self.stopped.append(opened)
            return
        limit = self._timed_out[opened.case]
        longer = duration(ceil(limit * 2) if limit < 60 else ceil(limit / 30) * 60)
        reason = f"it waits, since its case has timed out after {duration(limit)} and never passed; "
        record.end(attempt.record, "blocked", f"{reason}allow more, as with --set time_limit={longer}")

    def outlook(self, running: Iterable[str]) -> Outlook:
        """`running` are the paths of records."""
        records = {
            self._relative(path): record.read(Path(path)) for path in running if path in self._attempts
        }
        return self._spending.outlook(self._folder, {path: each for path, each in records.items() if each})

    def remark(self) -> str:
        """Say what finishing would cost, if the node-hours have stopped any step."""
        if not self.stopped:
            return ""
        spent, limits = self._spending.node_seconds, [each.nodes * each.limit for each in self.stopped]
        expected = spending.expected_node_seconds(self.stopped, self._spending.times)
        cost, enough = f"at most {number(sum(limits) / 3600)}", sum(limits)
        if expected:
            cost = f"about {number(expected / 3600)}, and {cost}"
            if all(each.case in self._spending.times for each in self.stopped):
                enough = min(enough, 1.5 * expected + max(limits))
        return (
            f"Stopped by max_node_hours on {self._here.name}: {number(spent / 3600)} of "
            f"{self._most / 3600:g} are spent, and no time limit of the {counted(len(limits), 'step')} left "
            f"fits in the rest. Finishing would cost {cost} node-hours. "
            f"To go on, add --set max_node_hours={_rounded_up((spent + enough) / 3600)}"
        )

    def _recall(self, runs: list[Run], work: Work, due: set[str]) -> None:
        """Learn what the store says of a case. A match and `expect` need each run's own ending."""
        case = runs[0].digest
        if runs[0].turn or self._here.may_fail(runs[0]):
            self._patient.add(case)
        for run in runs:
            if attempt := work.store.standing("runs", run.digest):
                limit = attempt.record.number("time_limit") or 0
                if attempt.record.ending == "ok":
                    self._patient.add(case)
                elif (
                    attempt.record.ending == "timeout"
                    and run.digest not in due
                    and limit >= run.case.time_limit
                ):
                    self._timed_out[case] = limit

    def _only_times_out(self, case: str) -> bool:
        return case in self._timed_out and case not in self._patient

    def _relative(self, path: str) -> str:
        return path.removeprefix(f"{self._folder}/")


def _rounded_up(value: float) -> str:
    """Keep two digits."""
    unit = 10.0 ** (int(f"{value:e}".partition("e")[2]) - 1)
    return f"{ceil(value / unit) * unit:.10f}".rstrip("0").rstrip(".")
