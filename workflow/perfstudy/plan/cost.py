"""What steps are expected to cost, by the times of the runs in the store."""

from collections.abc import Iterable
from statistics import mean

from perfstudy.plan import allocation
from perfstudy.plan.plan import Plan
from perfstudy.plan.steps import Run
from perfstudy.plan.work import PlannedAttempt
from perfstudy.store import record, spending
from perfstudy.store.layout import Store
from perfstudy.store.spending import OpenAttempt


class Costs:
    """A case goes by the hash of its first run here, which changes with all that can change its time."""

    def __init__(self, plan: Plan, store: Store) -> None:
        self._plan, self._store = plan, store
        self._cases = {run.digest: runs[0].digest for runs in plan.repeats for run in runs}

    def times(self) -> dict[str, float]:
        """Return the mean seconds of each case that has run."""
        times = {}
        for runs in self._plan.repeats:
            attempts = filter(None, (self._store.standing("runs", run.digest) for run in runs))
            telling = (spending.telling_time(attempt.record) for attempt in attempts)
            if known := [seconds for seconds in telling if seconds is not None]:
                times[runs[0].digest] = mean(known)
        return times

    def opened(self, attempt: PlannedAttempt) -> OpenAttempt:
        machine, step = self._plan.machine, attempt.step
        if isinstance(step, Run):
            return self._of_run(step)
        if allocation.is_submitted(machine, step.kind):
            return OpenAttempt(step.digest, attempt.label, 1, allocation.size_of(machine, step)[1])
        return OpenAttempt(step.digest, attempt.label, 0, 0)

    def expected_node_hours(self, attempts: Iterable[PlannedAttempt]) -> float | None:
        expected = spending.expected_node_seconds(map(self.opened, attempts), self.times())
        return None if expected is None else expected / 3600

    def stored_node_seconds(self) -> float:
        """Return what all the stored attempts at the plan's runs have cost."""
        total = 0.0
        for run in self._plan.runs:
            for folder in self._store.attempts("runs", run.digest):
                if (found := record.read(folder / record.RECORD)) and found.ending:
                    total += self._of_run(run).node_seconds(found)
        return total

    def _of_run(self, run: Run) -> OpenAttempt:
        nodes = run.case.key.count("nodes")
        return OpenAttempt(run.digest, run.label, nodes, run.case.limit_with_warmup, self._cases[run.digest])


def max_node_hours(plan: Plan) -> float | None:
    """Where the experiments of a machine differ, the lowest holds for all."""
    experiments = plan.expansion.study.experiments
    return min((each.max_node_hours for each in experiments if each.max_node_hours is not None), default=None)
