"""The Snakefile as plain `snakemake` reads it: every step, and rules that start and end the campaign.

Records say what is done, and markers only mirror them. So whatever is due takes the plan file as an input,
and that file is forced. Snakemake then runs `check`, and all that depends on it.
"""

import atexit
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from snakemake.exceptions import WorkflowError

from perfstudy import exits, report
from perfstudy.batch.schedulers import dialect
from perfstudy.campaign import ending, step_table
from perfstudy.campaign.campaign import Campaign
from perfstudy.campaign.ending import Share, Standing
from perfstudy.campaign.interrupts import Interrupts
from perfstudy.campaign.planning import Planning
from perfstudy.campaign.progress import Lines
from perfstudy.campaign.round import Round
from perfstudy.campaign.step_table import Row
from perfstudy.campaign.wiring import flags, internals
from perfstudy.campaign.wiring.driven import DriverWiring
from perfstudy.campaign.wiring.stock_job import PlanFile, StockStep
from perfstudy.plan import manifests
from perfstudy.report import history
from perfstudy.spec.load import Study
from perfstudy.spec.request import Request
from perfstudy.store import files
from perfstudy.store.stock_jobs import StockJobs


class PlainWiring(DriverWiring):
    def __init__(self, request: Request, workflow: Any) -> None:
        study = Study(request.study, request.settings)
        self._planned = Planning(request, study).of_machines(request.machines_here(study))
        self._planned.refuse_to_run()
        flags.refuse_request(request, self._planned.machines)
        super().__init__(self._planned.machines, request.results, Interrupts(), self._round)
        self._request, self._workflow, self._progress = request, workflow, Lines()
        self._forced: set[str] = set()
        self._starting, self._held = threading.RLock(), ExitStack()
        # Snakemake's threads fill these in, each when the first job needs it.
        self._started: Campaign | None = None
        self._only_round: Round | None = None
        self._has_report = False
        self._code: int | None = None
        internals.around_the_graph(workflow, self._drawing_the_graph)

    # The graph

    @contextmanager
    def _drawing_the_graph(self) -> Iterator[None]:
        """Fill in the table, which depends on flags that Snakemake knows only after reading the Snakefile."""
        executor = internals.executor(self._workflow)
        with exits.on_errors():
            self._forced = flags.forced_steps(self._workflow, self._planned.machines, self.folder)
            if flags.is_stock(executor):  # it would submit blocked runs too, so for it the checks come first
                self._begin(executor)
                flags.refuse_to_pass_the_brake(self._round())
            self._fill_table(grouped=bool(executor) and not flags.is_stock(executor))
        internals.force(self._workflow, str(self.plan))
        yield
        if (
            executor
            and not flags.is_stock(executor)
            and internals.has_outputs_in(self._workflow, self.folder)
        ):
            with exits.on_errors():
                self._begin(executor)

    def _fill_table(self, grouped: bool) -> None:
        view, cores = self._planned.view, internals.cores(self._workflow)
        for here in self._planned.machines:
            if self._only_round:
                here, work, *_ = self._only_round.machines[here.name]
            else:
                agenda = self._planned.agendas[here.name]
                work = agenda.work(here, view, agenda.runs(here, view, self._forced), self._forced)
            self.table |= step_table.of_study(here, work, cores, grouped)
        self.due = self._due_after_the_steps()

    def _due_after_the_steps(self) -> list[str]:
        if not all(row.is_finished for row in self.table.values()):
            return ["report", "verdict"]
        machines, results_folder = self._planned.machines, self._request.results_folder
        own = [manifests.updated(here.plan, results_folder, here.selected, {}, {}) for here in machines]
        results = self._planned.view.results(self._planned.with_other_machines(own))
        if not report.is_current(results):
            return ["report", "verdict"]
        standing = Standing(results, [Share(here.name) for here in machines])
        return [] if ending.exit_code(self._request, standing) == exits.PASSED else ["verdict"]

    def _begin(self, executor: str) -> None:
        """Refuse what cannot work, before Snakemake starts a job."""
        flags.refuse_executor(self._workflow, executor, self._planned.machines)
        flags.adjust(self._workflow, executor, self._planned.machines)
        for notice in self._planned.notices():
            self._progress.tell(notice)
        self.take_signals()
        atexit.register(self._end_without_hooks)

    # What the rules and hooks do

    def run(self, row: Row, threads: int, log: str) -> None:
        if row.rule != "environment":
            return super().run(row, threads, log)
        # This comes before `check`, which blocks the runs of an environment that could not be made.
        with self._interrupts.on_error(), self._starting:
            failed = self._campaign().make_environment(row.machine, row.steps[0], self._forced)
            files.write(Path(log), "".join(f"{blocked.reason}\n" for blocked in failed.values()))
            self._forced.discard(row.steps[0])
        return None

    def check(self, log: str) -> None:
        with self._interrupts.on_error():
            self._round()
            plan = PlanFile(study=self.folder.name)
            if flags.is_stock(internals.executor(self._workflow)):
                self._add_stock_steps(plan)
            files.write(self.plan, plan.model_dump_json())
            files.write(Path(log), "".join(f"{news}\n" for news in self._progress.told))

    def report(self, log: str) -> None:
        with self._interrupts.on_error():
            self._round()
            results = self._campaign().results()
            history.extend(results, has_run=True)
            files.write(Path(log), "".join(f"{finding}\n" for finding in report.write(results)))
            self._has_report = True

    def verdict(self, log: str) -> None:
        with self._interrupts.on_error():
            self._round()
            self._code = ending.conclude(
                self._request, self._campaign().settle(runs_were_wanted=True), self._progress.tell
            )
            files.write(Path(log), f"The exit code is {self._code}.\n")
        if self._code != exits.PASSED:
            raise WorkflowError(f"The study has not passed. See {self.folder}/report.html")

    def end(self, succeeded: bool) -> None:
        atexit.unregister(self._end_without_hooks)
        with exits.on_errors(), self._held:
            code = self._conclude(runs_were_wanted=self._has_report or not succeeded)
        # Failures that the study expects leave the code at 0. Any other error of Snakemake's stands.
        if code or self._has_failures():
            sys.exit(code)

    def _end_without_hooks(self) -> None:
        """Snakemake runs no hook of a module, and none with --no-hooks."""
        with suppress(SystemExit):
            self.end(succeeded=not self._has_failures())

    def _conclude(self, runs_were_wanted: bool) -> int:
        if self._started:
            self._started.stop()
        if self._started and self._only_round:
            self.plan.unlink(missing_ok=True)
            if self._code is None:
                request = replace(self._request, builds_only=not runs_were_wanted)
                return ending.conclude(request, self._started.settle(runs_were_wanted), self._progress.tell)
        if self._interrupts.received:
            return ending.after_interrupt(self._interrupts.error, self._progress.tell)
        return self._code or exits.PASSED

    def _has_failures(self) -> bool:
        return bool(self._only_round and self._only_round.has_failures)

    def _campaign(self) -> Campaign:
        with self._starting:
            if not self._started:
                alone = flags.is_stock(internals.executor(self._workflow))  # its jobs are in no ledger
                self._started = self._held.enter_context(
                    Campaign(self._planned, self._progress, self._interrupts, alone)
                )
            return self._started

    def _round(self) -> Round:
        with self._starting:
            if not self._only_round:
                self._only_round = next(self._campaign().rounds(self._forced, only_one=True))
            return self._only_round

    def _add_stock_steps(self, plan: PlanFile) -> None:
        for here, *_ in self._round().machines.values():
            scheduler, permit = here.plan.machine.scheduler, StockJobs(here.store_folder).permit()
            assert scheduler
            for row in self.table.values():
                if row.machine == here.name and row.rule in self.submitted and not row.is_finished:
                    (attempt,) = self._attempts(row)
                    plan.table[row.marker] = replace(row, needs=(), needs_check=False)
                    plan.steps[row.marker] = StockStep(
                        script=attempt.script,
                        may_fail=here.may_fail(attempt.step),
                        permit=permit,
                        record_wait=scheduler.record_wait,
                        job_id_variable=dialect(scheduler.kind).JOB_ID_VARIABLE,
                    )
