"""The Snakefile as `perfstudy run` reads it: one round that is ready, and only its missing steps."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from pathlib import Path

from snakemake.exceptions import WorkflowError

from perfstudy.campaign import graph
from perfstudy.campaign.campaign import Campaign
from perfstudy.campaign.graph import StepGroup
from perfstudy.campaign.machine_plan import MachinePlan
from perfstudy.campaign.round import Round
from perfstudy.campaign.wiring.base import SnakemakeJob, Wiring, plan_file
from perfstudy.plan import allocation
from perfstudy.plan.steps import Run
from perfstudy.plan.work import PlannedAttempt
from perfstudy.spec.cores import host_cores
from perfstudy.store.endings import tail


class RoundWiring(Wiring):
    def __init__(
        self, campaign: Campaign, machines: Sequence[MachinePlan], results: Path, cores: int
    ) -> None:
        self._campaign, self._machines, self._cores = campaign, machines, cores
        machine = machines[0].plan.machine
        rules = {"configure": "builds", "build": "builds", "run": "runs", "profile": "runs"}
        submitted = [rule for rule, kind in rules.items() if allocation.is_submitted(machine, kind)]
        examples = (
            (here, next((r for r in here.selected if not r.case.unfit_reason), None)) for here in machines
        )
        resources = {
            name for here, run in examples if run for name in graph.resources(here.plan.machine, run)
        }
        super().__init__(
            results / campaign.study.name, plan_file(results, campaign.request), submitted, resources
        )
        self._jobs: dict[str, SnakemakeJob] = {}

    @cached_property
    def groups(self) -> dict[str, StepGroup]:
        work = self._round().work
        return {
            k: v for here in self._machines for k, v in graph.missing_groups(here, work[here], True).items()
        }

    def take_signals(self) -> None:
        self._campaign.interrupts.arm()

    def _round(self) -> Round:
        assert self._campaign.round
        return self._campaign.round

    def _job(self, marker: str) -> SnakemakeJob:
        if marker not in self._jobs:
            group = self.groups[marker]
            resources = graph.resources(group.here.plan.machine, group.steps[0])
            if not self.localrule(group.rule):
                threads = int(resources["cpus_per_task"])
            elif isinstance(step := group.steps[0], Run) and (own := allocation.own_cores(step.case)):
                threads = max(1, own * self._cores // len(host_cores()))  # Snakemake counts hardware threads
            else:  # a timed run takes every core, so that nothing runs beside it
                most = {"build": allocation.BUILD_CORES, "run": self._cores, "profile": self._cores}
                threads = min(self._cores, most.get(group.rule, 1))
            run, submit = partial(self._run, group), partial(self._submit, group)
            self._jobs[marker] = SnakemakeJob(
                run, submit, self._needs(group), group.priority, threads, resources
            )
        return self._jobs[marker]

    def _needs(self, group: StepGroup) -> list[str]:
        return [self.path(marker) for marker in group.needs]

    def _attempts(self, group: StepGroup) -> list[PlannedAttempt]:
        """Snakemake may have drawn its graph before the checks, which can block some of a group's steps."""
        planned = self._round().work[group.here].by_rule
        return [planned[key] for step in group.steps if (key := (group.rule, step.digest)) in planned]

    def _run(self, group: StepGroup, threads: int, log: str) -> None:
        with self._campaign.interrupts.on_error():
            self._round().run(self._attempts(group), threads)
            if self._write_log(group, log):
                return
        raise WorkflowError(f"A step failed. See {log}")

    def _submit(self, group: StepGroup, log: str, on_end: Callable[[bool], None]) -> None:
        if attempts := self._attempts(group):
            self._round().submit(group.here, attempts, lambda: on_end(self._write_log(group, log)))
        else:
            on_end(True)

    def _write_log(self, group: StepGroup, log: str) -> bool:
        """Say in Snakemake's log how each step ended, and return whether its job has succeeded."""
        lines, succeeded = [], True
        for attempt in self._attempts(group):
            status, reason = attempt.ending()
            lines.append(f"{attempt.label}: {status}. See {attempt.folder}")
            if status != "passed":
                lines += [reason, *tail(attempt.stored().log)]
                succeeded &= may_fail(group.here, attempt)
        Path(log).parent.mkdir(parents=True, exist_ok=True)
        Path(log).write_text("".join(f"{line}\n" for line in lines), "utf-8", "replace")
        return succeeded


def may_fail(here: MachinePlan, attempt: PlannedAttempt) -> bool:
    """A run that `expect` names never fails its Snakemake job. The rule `verdict` judges it."""
    run = attempt.step
    return isinstance(run, Run) and (
        any(here.plan.rules[index].expectation(run.case.attributes) for index in run.case.rules)
    )
