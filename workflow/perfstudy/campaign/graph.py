"""What the Snakefile's rules ask of a campaign.

Snakemake is given only the steps that are missing, and as their outputs only markers in a folder that is new
each time. So it can delete no result, and has no lock or metadata for a killed driver to leave behind.
"""

import atexit
import shutil
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from perfstudy.batch.task import Task
from perfstudy.campaign import batch, exits, turns
from perfstudy.campaign.driver import Campaign
from perfstudy.campaign.machine_plan import MachinePlan
from perfstudy.campaign.progress import Lines
from perfstudy.plan import allocation
from perfstudy.plan.work import PlannedAttempt, Rule
from perfstudy.scripts.writer import command
from perfstudy.spec.errors import InputError
from perfstudy.spec.request import Request

handed_over: list["Graph"] = []  # by the command line, which runs Snakemake in its own process


def load(config: Mapping[str, Any]) -> "Graph":
    """The Snakefile's way in."""
    if handed_over:
        return handed_over.pop()
    with exits.on_errors():
        campaign = Campaign(Request.from_config(config), Lines())
        groups = grouped(campaign.parts)
        if len(groups) > 1:
            names = " and ".join(part.name for part in campaign.parts)
            raise InputError(f"{names} need different profiles. Choose one with --config machine=NAME.")
        return Graph(campaign, groups[0], ends_campaign=True)


def grouped(parts: Sequence[MachinePlan]) -> list[list[MachinePlan]]:
    """A rule is local or not as a whole, so one Snakemake serves only machines that agree on that."""
    groups: dict[str, list[MachinePlan]] = {}
    for part in parts:
        scheduler = part.plan.machine.scheduler
        groups.setdefault(scheduler.build_on if scheduler else "", []).append(part)
    return list(groups.values())


class Graph:
    def __init__(self, campaign: Campaign, parts: Sequence[MachinePlan], ends_campaign: bool = False) -> None:
        self._campaign, self._ends_campaign = campaign, ends_campaign
        self._machines = {part.name: part.plan.machine for part in parts}
        self.scheduler = parts[0].plan.machine.scheduler
        self.runs_are_local = self.scheduler is None
        self.builds_are_local = self.scheduler is None or self.scheduler.build_on == "login"
        self.workdir = tempfile.mkdtemp(prefix="perfstudy-")
        atexit.register(shutil.rmtree, self.workdir, ignore_errors=True)
        self.turns: dict[str, turns.Turn] = {}
        for part in parts:
            jobs = campaign.jobs[part.name] if campaign.started else part.work(part.missing()).attempts
            self.turns |= {turn.marker: turn for turn in turns.turns(part.name, jobs, self.runs_are_local)}
        self._ranks = {marker: len(self.turns) - index for index, marker in enumerate(self.turns)}
        self._ready: dict[str, PlannedAttempt] | None = None

    def start(self, workflow: Any) -> None:
        with exits.on_errors():
            if self.scheduler and workflow.local_exec:
                profile = "slurm" if self.scheduler.kind == "slurm" else "pbs"
                raise InputError(f"{' and '.join(self._machines)} has a scheduler. Use profiles/{profile}.")
            try:
                if not self._campaign.started:
                    self._campaign.start()
            except KeyboardInterrupt:
                sys.exit(self._campaign.finish())
        self._campaign.interrupts.arm()  # Snakemake has just taken SIGTERM for itself
        workflow.scheduler.job_rate_limiter = None  # it polls while it waits, and no case turns it off
        self._ready = {
            turns.marker_of(name, job): job for name in self._machines for job in self._campaign.jobs[name]
        }

    def finish(self) -> None:
        if self._ends_campaign:
            with exits.on_errors():
                sys.exit(self._campaign.finish())

    def needs(self, rule: Rule) -> Callable[[Any], list[str]]:
        return self._for(
            rule, lambda turn: [turns.marker_of(turn.machine, job) for job in turn.jobs[0].after]
        )

    def priority(self, rule: Rule) -> Callable[[Any], int]:
        return self._for(rule, lambda turn: self._ranks[turn.marker])

    def command(self, rule: Rule) -> Callable[[Any, int], str]:
        def of(wildcards: Any, threads: int) -> str:
            turn = self._turn(rule, wildcards)
            jobs = self.jobs_of(turn)
            if not jobs:
                return "true"
            submitted = allocation.is_submitted(self._machines[turn.machine], jobs[0].step)
            return command(jobs[0]) if submitted else turns.local_command(jobs, threads)

        return of

    def task(self, rule: Rule) -> Callable[[Any], Task | None]:
        def of(turn: turns.Turn) -> Task | None:
            destination, jobs = self._campaign.destinations.get(turn.machine), self.jobs_of(turn)
            if destination is None:
                return None
            machine = self._machines[turn.machine]
            return batch.task_of(jobs[0], machine, destination) if jobs else batch.idle_task(destination)

        return self._for(rule, of)

    def jobs_of(self, turn: turns.Turn) -> list[PlannedAttempt]:
        """Snakemake may have drawn its graph before the checks ran, which can hold some jobs back."""
        if self._ready is None:
            return list(turn.jobs)
        markers = (turns.marker_of(turn.machine, job) for job in turn.jobs)
        return [self._ready[marker] for marker in markers if marker in self._ready]

    def _for(self, rule: Rule, answer: Callable[[turns.Turn], Any]) -> Callable[[Any], Any]:
        return lambda wildcards: answer(self._turn(rule, wildcards))

    def _turn(self, rule: Rule, wildcards: Any) -> turns.Turn:
        return self.turns[f"{rule}/{wildcards.machine}/{wildcards.step}"]
