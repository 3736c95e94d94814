"""What `run` would do on one machine, and what that can cost."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from perfstudy.batch import script as batch_script
from perfstudy.batch.packing import Pack, packs
from perfstudy.campaign import batch
from perfstudy.campaign.machine_plan import MachinePlan
from perfstudy.plan import allocation
from perfstudy.plan.changes import changes
from perfstudy.plan.manifests import manifest_of
from perfstudy.plan.plan import with_dependencies
from perfstudy.plan.steps import Build, Run
from perfstudy.plan.work import finished_folder
from perfstudy.scripts.bash import Library
from perfstudy.scripts.writer import ScriptContext, Writer, command
from perfstudy.spec.errors import InputError
from perfstudy.store import jobs, manifest

_LISTED = 12  # steps of each kind that are named


class Preview:
    def __init__(self, part: MachinePlan) -> None:
        self._part, self._store = part, part.store()
        self._work = part.work(part.missing())
        selected = part.selected
        self._unfit = Counter(run.case.unfit_reason for run in selected if run.case.unfit_reason)
        self.can_run = len(selected) > self._unfit.total()
        self._cases = len({(id(run.case.application), *run.case.variables.values()) for run in selected})
        self.new_builds = [attempt.step for attempt in self._work.attempts if attempt.rule == "build"]
        self.new_runs = [attempt.step for attempt in self._work.attempts if isinstance(attempt.step, Run)]
        self.done_runs = len(selected) - self._unfit.total() - len(self.new_runs)
        builds = (step for step in with_dependencies(selected) if isinstance(step, Build))
        self.done_builds = sum(finished_folder(self._store, build) is not None for build in builds)
        self._submitted = jobs.by_step(self._store.folder)
        self.packs = self._packs()

    def warnings(self) -> list[str]:
        return [*self._part.plan.warnings, *dict.fromkeys(map(str, self._part.plan.missing))]

    def lines(self) -> Iterator[str]:
        plan = self._part.plan
        yield f"{plan.study.name} on {self._part.name}: {self._cases} case{'s' * (self._cases != 1)}"
        for title, new, done in (
            ("Builds", self.new_builds, self.done_builds),
            ("Runs", self.new_runs, self.done_runs),
        ):
            yield f"{title}: {len(new)} new, {done} done"
            labels = Counter(
                step.label.removeprefix("build of ").rpartition(" repeat ")[0]
                or step.label.removeprefix("build of ")
                for step in new
            )
            yield from (
                f"  {label}{f', {count} repeats' * (count > 1)}"
                for label, count in [*labels.items()][:_LISTED]
            )
            if len(labels) > _LISTED:
                yield f"  and {len(labels) - _LISTED} more"
        if plan.excluded:
            yield f"Left out by `exclude`: {plan.excluded}"
        yield from (f"Cannot run: {count}, {reason}" for reason, count in self._unfit.items())
        if waiting := sum(step.digest in self._submitted for step in self.new_runs):
            yield f"Already submitted: {waiting} of the new runs"
        if plan.machine.scheduler:
            hours = sum(pack.node_hours for pack in self.packs)
            yield f"Allocations: {len(self.packs)}, which cost at most {hours:.2f} node-hours"
        with suppress(FileNotFoundError, InputError):
            earlier = manifest.read(manifest.path_of(self._part.results, plan.study.name, self._part.name))
            news = changes(earlier, manifest_of(plan, {}, {}))
            yield "Changed since the last run:" if news else "Nothing has changed since the last run."
            yield from (f"  {line}" for line in news)

    def scripts(self) -> Iterator[tuple[Path, str]]:
        library = Library.under(self._store.folder / "lib")
        writer = Writer(ScriptContext(self._part.plan.machine, library), self._work.folders)
        for attempt in self._work.attempts:
            yield from writer.scripts(attempt).items()
        commands = {str(attempt.record): command(attempt) for attempt in self._work.attempts}
        ledger = jobs.ledger_of(self._store.folder)
        for number, pack in enumerate(self.packs, 1):
            lines, token = [commands[task.key] for task in pack.tasks], f"ps-{number}"
            yield ledger.file(token, "sh"), batch_script.script(pack.request, lines, ledger, token)

    def _packs(self) -> list[Pack]:
        machine = self._part.plan.machine
        destination = batch.destination_of(self._part, batch.Records())
        if destination is None:
            return []
        # What waits for a submitted step cannot share its allocation.
        waves: dict[object, int] = {}
        tasks: dict[int, list[Any]] = {}
        for attempt in self._work.attempts:
            submitted = allocation.is_submitted(machine, attempt.step)
            waves[attempt] = max((waves[earlier] for earlier in attempt.after), default=0) + submitted
            if submitted and attempt.step.digest not in self._submitted:
                tasks.setdefault(waves[attempt], []).append(batch.task_of(attempt, machine, destination))
        return [pack for wave in sorted(tasks) for pack in packs(destination.site, tasks[wave])]


def totals(previews: Sequence[Preview]) -> dict[str, Any]:
    return {
        "builds": {
            "new": sum(len(each.new_builds) for each in previews),
            "done": sum(each.done_builds for each in previews),
        },
        "runs": {
            "new": sum(len(each.new_runs) for each in previews),
            "done": sum(each.done_runs for each in previews),
        },
        "allocations": sum(len(each.packs) for each in previews),
        "node_hours": round(sum(pack.node_hours for each in previews for pack in each.packs), 4),
    }
