"""What `run` would do on one machine, and what that can cost."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from perfstudy.campaign import batch
from perfstudy.campaign.part import Part
from perfstudy.plan import allocation
from perfstudy.plan.changes import changes
from perfstudy.plan.manifests import manifest_of
from perfstudy.plan.plan import with_supports
from perfstudy.plan.steps import Build, Run
from perfstudy.plan.work import finished_folder
from perfstudy.scripts.bash import Library
from perfstudy.scripts.writer import Place, Writer, command
from perfstudy.spec.errors import InputError
from perfstudy.store import jobs, manifest
from snakemake_executor_plugin_packed import batch as batch_script
from snakemake_executor_plugin_packed.packing import Pack, packs

_LISTED = 12  # steps of each kind that are named


class Outlook:
    def __init__(self, part: Part) -> None:
        self._part, self._store = part, part.store()
        self._work = part.work(part.missing())
        selected = part.selected
        self._misfits = Counter(run.setting.misfit for run in selected if run.setting.misfit)
        self.can_run = len(selected) > self._misfits.total()
        self._cases = len(
            {
                (id(run.setting.variant.application), *run.setting.variant.variables.values())
                for run in selected
            }
        )
        self.new_builds = [job.step for job in self._work.jobs if job.rule == "build"]
        self.new_runs = [job.step for job in self._work.jobs if isinstance(job.step, Run)]
        self.done_runs = len(selected) - self._misfits.total() - len(self.new_runs)
        builds = (step for step in with_supports(selected) if isinstance(step, Build))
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
        yield from (f"Cannot run: {count}, {reason}" for reason, count in self._misfits.items())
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
        writer = Writer(Place(self._part.plan.machine, library), self._work.folders)
        for job in self._work.jobs:
            yield from writer.scripts(job).items()
        commands = {str(job.record): command(job) for job in self._work.jobs}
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
        for job in self._work.jobs:
            submitted = allocation.is_submitted(machine, job.step)
            waves[job] = max((waves[earlier] for earlier in job.after), default=0) + submitted
            if submitted and job.step.digest not in self._submitted:
                tasks.setdefault(waves[job], []).append(batch.task_of(job, machine, destination))
        return [pack for wave in sorted(tasks) for pack in packs(destination.site, tasks[wave])]


def totals(outlooks: Sequence[Outlook]) -> dict[str, Any]:
    return {
        "builds": {
            "new": sum(len(each.new_builds) for each in outlooks),
            "done": sum(each.done_builds for each in outlooks),
        },
        "runs": {
            "new": sum(len(each.new_runs) for each in outlooks),
            "done": sum(each.done_runs for each in outlooks),
        },
        "allocations": sum(len(each.packs) for each in outlooks),
        "node_hours": round(sum(pack.node_hours for each in outlooks for pack in each.packs), 4),
    }
