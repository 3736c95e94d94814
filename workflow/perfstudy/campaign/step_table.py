"""The table of steps that the Snakefile's rules read. A row is one Snakemake job."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from math import ceil

from perfstudy.batch.packing import BatchStep, pack
from perfstudy.batch.schedulers import dialect
from perfstudy.campaign.machine_plan import MachinePlan
from perfstudy.campaign.view import View
from perfstudy.grouping import grouped
from perfstudy.plan import allocation, reuse
from perfstudy.plan.steps import Build, Run, Step, with_dependencies
from perfstudy.plan.work import PlannedAttempt, Work, rules_of
from perfstudy.results.outcomes import Results
from perfstudy.spec.cores import host_cores
from perfstudy.spec.machine import Machine
from perfstudy.store import markers
from perfstudy.strategies import remaining

# Snakemake spends 10 ms on a job, and its scheduler takes time in the square of their number.
_ENOUGH_JOBS = 50
_KINDS = {"configure": "builds", "build": "builds", "run": "runs", "profile": "runs"}  # by rule


@dataclass(frozen=True)
class Row:
    """One step under one rule, or several runs."""

    machine: str
    rule: str
    name: str  # the wildcard `step`
    steps: Sequence[str] = ()  # hashes
    needs: Sequence[str] = ()  # markers
    is_finished: bool = False
    needs_check: bool = False  # whether it waits for the rule `check`
    priority: int = 0
    threads: int = 1
    resources: dict[str, int | str] = field(default_factory=dict)

    @property
    def marker(self) -> str:
        return f"{self.machine}/{self.rule}/{self.name}"


Table = dict[str, Row]  # by marker


def of_round(here: MachinePlan, work: Work, cores: int) -> Table:
    """Return the jobs of a round that has been checked: its attempts, and nothing else."""
    groups = list(_joined(here, _groups(here, work, may_share=True)))
    rows = (
        _row(here, group, cores, priority, [_marker(here, each.rule, each.step) for each in group[0].after])
        for priority, group in enumerate(reversed(groups), 1)
    )
    return {row.marker: row for row in rows}


def of_study(here: MachinePlan, work: Work, cores: int, may_share: bool) -> Table:
    """Return a job for every step. Those that are due come after the checks, and these after environments."""
    table, last = _finished(here, work, cores)
    for priority, group in enumerate(reversed(_groups(here, work, may_share)), 1):
        first = group[0]
        needs = [_marker(here, each.rule, each.step) for each in first.after if each.rule != "environment"]
        needs += [last[need.digest] for need in first.step.needs if need.digest in last]
        row = _row(here, group, cores, priority, needs, needs_check=first.rule != "environment")
        table[row.marker] = row
    return table


def submitted_rules(machine: Machine) -> list[str]:
    return [rule for rule, kind in _KINDS.items() if allocation.is_submitted(machine, kind)]


def resource_names(machines: Sequence[MachinePlan]) -> list[str]:
    """All runs of a machine have the same, so one of them tells."""
    names: dict[str, int | str] = {}
    for here in machines:
        if run := next((run for run in here.selected if not run.case.unfit_reason), None):
            names |= _resources(here.plan.machine, run)
    return [*names]


def rebuild_markers(here: MachinePlan, view: View, results: Results) -> None:
    store, steps = view.store(here.name), with_dependencies(here.plan.runs)
    own = (run for run in results.runs if run.manifest.machine == here.name)
    final = {run.digest for run in own if remaining.is_final(run)}
    finished = {
        (rule, step.digest): _name(step)
        for step in steps
        if (step.digest in final if isinstance(step, Run) else reuse.finished(store, step))
        for rule in rules_of(step)
    }
    markers.rebuild(results.folder / markers.FOLDER / here.name, finished, {step.digest for step in steps})


def _groups(here: MachinePlan, work: Work, may_share: bool) -> list[list[PlannedAttempt]]:
    """Return the attempts of each job, the first to start first."""
    side_by_side = len(host_cores()) if any(attempt.own_cores for attempt in work.attempts) else 1
    size = max(1, len(work.attempts) // max(_ENOUGH_JOBS, 4 * side_by_side)) if may_share else 1
    in_order = sorted(work.attempts, key=lambda attempt: attempt.position)
    alike = grouped(in_order, lambda attempt: _likeness(here, attempt))
    groups = [each[start : start + size] for each in alike.values() for start in range(0, len(each), size)]
    return sorted(groups, key=lambda group: group[0].position)


def _joined(here: MachinePlan, groups: Sequence[list[PlannedAttempt]]) -> Iterator[list[PlannedAttempt]]:
    """Make one job of neighbours that are alike, and would run here one after the other anyway."""
    for _, same in groupby(groups, lambda group: _likeness(here, group[0])):
        neighbours = list(same)
        if here.plan.machine.scheduler or neighbours[0][0].own_cores:
            yield from neighbours
        else:
            yield [attempt for group in neighbours for attempt in group]


def _likeness(here: MachinePlan, attempt: PlannedAttempt) -> object:
    """Attempts with the same may share a job."""
    if not isinstance(attempt.step, Run):
        return attempt
    # Local groups keep to one repeat, so that repeats stay interleaved. Batch jobs are ordered anew.
    repeat = None if here.plan.machine.scheduler else attempt.position[0]
    return attempt.rule, repeat, frozenset(attempt.after), attempt.own_cores


def _row(
    here: MachinePlan,
    group: Sequence[PlannedAttempt],
    cores: int,
    priority: int,
    needs: Sequence[str],
    needs_check: bool = False,
) -> Row:
    machine, rule, step = here.plan.machine, group[0].rule, group[0].step
    return Row(
        here.name,
        rule,
        f"{_name(step)}+{len(group) - 1}" if len(group) > 1 else _name(step),
        [attempt.step.digest for attempt in group],
        needs,
        needs_check=needs_check,
        priority=priority,
        threads=_threads(machine, rule, step, cores),
        resources=_resources(machine, step),
    )


def _finished(here: MachinePlan, work: Work, cores: int) -> tuple[Table, dict[str, str]]:
    """Return the rows of the finished steps, and each such step's last marker by its hash.

    A step without a marker is left out, or Snakemake would run it.
    """
    machine, due = here.plan.machine, {attempt.step.digest for attempt in work.attempts}
    names = markers.existing(here.request.results_folder / here.plan.study.name / markers.FOLDER / here.name)
    table, last = Table(), dict[str, str]()
    for step in with_dependencies(here.selected):
        if step.digest in due or not (isinstance(step, Run) or reuse.finished(work.store, step)):
            continue
        needs = [last[need.digest] for need in step.needs if need.digest in last]
        for rule in rules_of(step):
            if name := names.get((rule, step.digest)):
                threads = _threads(machine, rule, step, cores)
                row = Row(here.name, rule, name, [step.digest], needs, is_finished=True, threads=threads)
                table[row.marker], last[step.digest], needs = row, row.marker, [row.marker]
    return table, last


def _name(step: Step) -> str:
    return f"{step.slug}-{step.digest}"


def _marker(here: MachinePlan, rule: str, step: Step) -> str:
    return f"{here.name}/{rule}/{_name(step)}"


def _threads(machine: Machine, rule: str, step: Step, cores: int) -> int:
    if allocation.is_submitted(machine, step.kind):
        return allocation.size_of(machine, step)[0].threads
    if isinstance(step, Run):
        if own := allocation.own_cores(step.case):
            return max(1, own * cores // len(host_cores()))  # Snakemake counts hardware threads
        return cores  # a timed run takes every core, so that nothing runs beside it
    return min(cores, allocation.BUILD_CORES) if rule == "build" else 1


def _resources(machine: Machine, step: Step) -> dict[str, int | str]:
    """Return what a step needs, under the names that Snakemake's own executors read."""
    if not isinstance(step, Run | Build):
        return {}
    shape, seconds = allocation.size_of(machine, step)
    size = {"nodes": shape.nodes, "tasks": shape.ranks, "cpus_per_task": shape.threads, "gpu": shape.gpus}
    size["mem_mb"] = 0  # the site's default, in place of Snakemake's 1 GB
    if not machine.scheduler or not allocation.is_submitted(machine, step.kind):
        return {**size, "runtime": ceil(seconds / 60)}
    (request,) = pack(machine.scheduler, [BatchStep("", "", shape, seconds, (0, ""))])
    return {
        **size,
        "runtime": ceil(request.seconds / 60),
        "queue": str(request.queue.name),
        "account": str(machine.scheduler.account or ""),
        "options": " ".join([request.own_size, *request.own_options]).strip(),
        **dialect(machine.scheduler.kind).resources(request),
    }
