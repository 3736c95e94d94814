"""The Snakefile as plain `snakemake` reads it: every step, and rules that start and end the campaign.

Records say what is done, and markers only mirror them. So whatever is due takes the plan file as an input,
and that file is forced. Snakemake then runs `check`, and all that depends on it.
"""

import atexit
import json
import os
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from snakemake.exceptions import WorkflowError
from snakemake.io import ancient

from perfstudy import report
from perfstudy.analysis import success
from perfstudy.batch.schedulers import SUBMITTERS, dialect
from perfstudy.campaign import exits, graph
from perfstudy.campaign.campaign import Campaign
from perfstudy.campaign.graph import StepGroup
from perfstudy.campaign.machine_plan import by_local_rules, profile_of
from perfstudy.campaign.progress import Lines
from perfstudy.campaign.round import Round
from perfstudy.campaign.wiring import internals
from perfstudy.campaign.wiring.driven import RoundWiring, may_fail
from perfstudy.plan.plan import with_dependencies
from perfstudy.plan.work import rules_of
from perfstudy.preflight import environments
from perfstudy.preflight.readiness import refuse_unready
from perfstudy.report import history
from perfstudy.scripts.writer import ScriptContext
from perfstudy.spec.errors import InputError
from perfstudy.spec.request import Request
from perfstudy.store import files
from perfstudy.store.layout import HASH_LENGTH
from perfstudy.store.stock_jobs import StockJobs


class PlainWiring(RoundWiring):
    def __init__(self, request: Request, workflow: Any) -> None:
        campaign = Campaign(request, Lines())
        self._names = " and ".join(here.name for here in campaign.machines)
        if len(by_local_rules(campaign.machines)) > 1:
            raise InputError(f"{self._names} need different profiles. Choose one with --config machine=NAME.")
        if "{" in str(request.results):
            raise InputError(f"Snakemake takes the braces in {request.results} for a wildcard. Rename it.")
        super().__init__(campaign, campaign.machines, request.results, internals.cores(workflow))
        self._workflow, self._starting = workflow, threading.Lock()
        self._has_report = False
        self._code: int | None = None

    # What the rules and hooks do

    def check(self, log: str) -> None:
        with self._campaign.interrupts.on_error():
            self._round()
            stock = internals.executor(self._workflow) not in ("local", "packed")
            permits = {here: StockJobs(here.store().folder).permit() for here in self._machines if stock}
            jobs = {
                marker: {
                    "script": str(attempt.script),
                    "permit": permits[group.here],
                    "record_wait": scheduler.record_wait,
                    "may_fail": may_fail(group.here, attempt),
                    "job_id_variable": dialect(scheduler.kind).JOB_ID_VARIABLE,
                    "resources": self._job(marker).resources,
                }
                for marker, group in self.groups.items()
                if stock
                and (scheduler := group.here.plan.machine.scheduler)
                and not self.localrule(group.rule)
                for attempt in self._attempts(group)
            }
            files.write(Path(self.plan), json.dumps({"study": self._campaign.study.name, "jobs": jobs}))
            files.write(Path(log), "".join(f"{news}\n" for news in self._campaign.progress.told))

    def report(self, log: str) -> None:
        with self._campaign.interrupts.on_error():
            self._round()
            self._campaign.advance()
            history.extend(results := self._campaign.results(), has_run=True)
            findings = report.write(results)
            files.write(Path(log), "".join(f"{finding}\n" for finding in findings))
            self._has_report = True

    def verdict(self, log: str) -> None:
        with self._campaign.interrupts.on_error():
            self._round()
            self._code = self._campaign.conclude()
            files.write(Path(log), f"The exit code is {self._code}.\n")
        if self._code != exits.PASSED:
            raise WorkflowError(f"The study has not passed. See {self.folder}/report.html")

    def end(self, succeeded: bool) -> None:
        atexit.unregister(self._end_without_hooks)
        with exits.on_errors():
            if self._campaign.round:
                Path(self.plan).unlink(missing_ok=True)
                self._campaign.advance()
            code = self._campaign.finish(self._has_report or not succeeded, self._code)
        # Failures that the study expects leave the code at 0. Any other error of Snakemake's stands.
        if code or (self._campaign.round and self._campaign.round.has_failures):
            sys.exit(code)

    def _end_without_hooks(self) -> None:
        """Snakemake runs no hook of a module, and none with --no-hooks."""
        with suppress(SystemExit):
            self.end(succeeded=not (self._campaign.round and self._campaign.round.has_failures))

    def _round(self) -> Round:
        with self._starting:
            self._campaign.start()
            if not self._campaign.round:
                self._campaign.next_round(self._forced)
        return super()._round()

    def _run(self, group: StepGroup, threads: int, log: str) -> None:
        if group.rule != "environment":
            return super()._run(group, threads, log)
        # This comes before `check`, which blocks the runs of an environment that could not be made.
        with self._campaign.interrupts.on_error(), self._starting:
            self._campaign.start()
            store, tell = group.here.store(), self._campaign.progress.tell
            context = ScriptContext.of(group.here.plan.machine, store)
            failed = environments.create(group.steps, store, context, tell, self._forced)
            files.write(Path(log), "".join(f"{blocked.reason}\n" for blocked in failed.values()))
            self._forced.discard(group.steps[0].digest)
        return None

    # The graph

    @cached_property
    def groups(self) -> dict[str, StepGroup]:
        executor = internals.executor(self._workflow)
        stock = executor not in ("", "local", "packed")
        internals.force(self._workflow, self.plan)
        with exits.on_errors():
            if executor:
                self._begin(executor, stock)
            groups: dict[str, StepGroup] = {}
            for here in self._machines:
                # A stock executor would submit blocked runs too, so for it the checks come first.
                work = self._round().work[here] if stock else None
                work = work or here.work(here.missing_runs(again=self._forced), self._forced)
                groups |= graph.all_groups(here, work, grouped=bool(executor) and not stock)
        return groups

    @cached_property
    def _forced(self) -> set[str]:
        """The hashes of the steps that the user forces, and of all that need them."""
        outputs = internals.forced_outputs(self._workflow)
        forced = {path[-HASH_LENGTH:] for path in outputs}
        for step in (
            with_dependencies(run for here in self._machines for run in here.selected) if outputs else ()
        ):
            patterns = (os.path.abspath(self.output(rule)) for rule in rules_of(step))  # noqa: PTH100
            if not outputs.isdisjoint(patterns) or any(need.digest in forced for need in step.needs):
                forced.add(step.digest)
        return forced

    def _needs(self, group: StepGroup) -> list[str]:
        needs = (
            marker for marker in group.needs if group.finished or self.groups[marker].rule != "environment"
        )
        return [*map(self._input, needs), *[self.plan] * (not group.finished and group.rule != "environment")]

    def _input(self, marker: str) -> str:
        return ancient(self.path(marker)) if self.groups[marker].finished else self.path(marker)

    def _inputs(self, rule: str) -> Sequence[str]:
        rules = {"check": ["environment"], "report": ["run", "profile"], "verdict": []}[rule]
        inputs = [self._input(marker) for marker, group in self.groups.items() if group.rule in rules]
        return [*inputs, self.plan] if rule in self._due else inputs

    @cached_property
    def _due(self) -> set[str]:
        """Which of the rules `report` and `verdict` must run, whatever their files' times say."""
        if all(group.finished for group in self.groups.values()):
            with exits.on_errors():
                results = self._campaign.results()
            if report.is_current(results):
                return set() if success.passed(self._campaign.selected(results)) else {"verdict"}
        return {"report", "verdict"}

    def _begin(self, executor: str, stock: bool) -> None:
        """Refuse what cannot work, before Snakemake starts a job."""
        machine = self._machines[0].plan.machine
        for reason in internals.refusals(self._workflow, runs_are_local=not machine.scheduler):
            raise InputError(f"{reason}. Leave it out.")
        if not machine.scheduler and executor != "local":
            raise InputError(f"{self._names} has no scheduler. Use profiles/local, or add one to its file.")
        if (
            machine.scheduler
            and not stock
            and (executor == "local" or machine.scheduler.kind not in SUBMITTERS)
        ):
            raise InputError(f"{self._names} has a scheduler. Use profiles/{profile_of(machine)}.")
        for here in self._machines:
            refuse_unready(here.plan)
        threads = (int(run.case.variables["threads"]) for here in self._machines for run in here.selected)
        internals.adjust(self._workflow, stock, max(threads, default=1) if stock else 1)
        self._campaign.tell_what_is_stale()
        self.take_signals()
        atexit.register(self._end_without_hooks)
