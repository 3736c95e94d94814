"""The Snakefile as `perfstudy run` reads it: one round that is ready, and only its missing steps."""

from collections.abc import Callable, Sequence
from pathlib import Path

from snakemake.exceptions import WorkflowError

from perfstudy.campaign import step_table
from perfstudy.campaign.interrupts import Interrupts
from perfstudy.campaign.machine_plan import MachinePlan
from perfstudy.campaign.round import Round
from perfstudy.campaign.step_table import Row
from perfstudy.campaign.wiring.interface import Wiring, plan_file
from perfstudy.plan.work import PlannedAttempt
from perfstudy.store.endings import tail


class DriverWiring(Wiring):
    """Has a round do the work of each row."""

    def __init__(
        self,
        machines: Sequence[MachinePlan],
        results: Path,
        interrupts: Interrupts,
        ready: Callable[[], Round],
        before_runs: Callable[[], None] = lambda: None,
    ) -> None:
        """`results` is the results folder as Snakemake sees it. `ready` returns the round."""
        first = machines[0]
        super().__init__(
            results / first.plan.study.name,
            plan_file(results, first.request),
            step_table.submitted_rules(first.plan.machine),
            step_table.resource_names(machines),
        )
        self._interrupts, self._ready, self._before_runs = interrupts, ready, before_runs

    def run(self, row: Row, threads: int, log: str) -> None:
        with self._interrupts.on_error():
            if row.rule in ("run", "profile"):
                self._before_runs()
            self._ready().run(row.machine, self._attempts(row), threads)
            if self._write_log(row, log):
                return
        raise WorkflowError(f"A step failed. See {log}")

    def submit(self, row: Row, log: str, on_end: Callable[[bool], None]) -> None:
        if attempts := self._attempts(row):
            self._ready().submit(row.machine, attempts, lambda: on_end(self._write_log(row, log)))
        else:
            on_end(True)

    def take_signals(self) -> None:
        self._interrupts.arm()

    def _attempts(self, row: Row) -> list[PlannedAttempt]:
        """Snakemake may have drawn its graph before the checks, which can block some of a row's steps."""
        planned = self._ready().machines[row.machine].work.by_rule
        return [planned[row.rule, digest] for digest in row.steps if (row.rule, digest) in planned]

    def _write_log(self, row: Row, log: str) -> bool:
        """Say in Snakemake's log how each step ended, and return whether its job has succeeded."""
        round_, lines, succeeded = self._ready(), [], True
        for attempt in self._attempts(row):
            status, reason = round_.endings.get(attempt, ("pending", ""))
            lines.append(f"{attempt.label}: {status}. See {attempt.folder}")
            if status != "passed":
                lines += [reason, *tail(attempt.stored().log)]
                succeeded &= round_.machines[row.machine].here.may_fail(attempt.step)
        Path(log).parent.mkdir(parents=True, exist_ok=True)
        Path(log).write_text("".join(f"{line}\n" for line in lines), "utf-8", "replace")
        return succeeded
