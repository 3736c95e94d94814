"""Steps as Snakemake jobs. A job is known by its marker, MACHINE/RULE/SLUG-HASH."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import ceil

from perfstudy.batch.packing import BatchStep, pack
from perfstudy.batch.schedulers import dialect
from perfstudy.campaign.machine_plan import MachinePlan
from perfstudy.plan import allocation, products
from perfstudy.plan.plan import with_dependencies
from perfstudy.plan.steps import Build, Run, Step
from perfstudy.plan.work import PlannedAttempt, Work, rules_of
from perfstudy.results.outcomes import Results
from perfstudy.spec.cores import host_cores
from perfstudy.spec.machine import Machine
from perfstudy.store import markers
from perfstudy.strategies import remaining

VERDICT = f"{markers.FOLDER}/passed"  # exists while the study passes
# Snakemake spends 10 ms on a job, and its scheduler takes time in the square of their number.
_ENOUGH_GROUPS = 50


@dataclass(frozen=True)
class StepGroup:
    """What one Snakemake job does: one step, or in a large study several runs."""

    here: MachinePlan
    rule: str
    steps: Sequence[Step]
    finished: bool
    needs: list[str] = field(default_factory=list)  # markers
    priority: int = 0


def marker(machine: str, rule: str, step: Step) -> str:
    return f"{machine}/{rule}/{step.slug}-{step.digest}"


def missing_groups(here: MachinePlan, work: Work, grouped: bool) -> dict[str, StepGroup]:
    """Return the Snakemake jobs that make the attempts, the first to start first."""
    side_by_side = len(host_cores()) if any(attempt.own_cores for attempt in work.attempts) else 1
    size = max(1, len(work.attempts) // max(_ENOUGH_GROUPS, 4 * side_by_side)) if grouped else 1
    alike: dict[object, list[PlannedAttempt]] = {}
    for attempt in sorted(work.attempts, key=lambda attempt: attempt.position):
        # Local groups keep to one repeat, so that repeats stay interleaved. Batch jobs are ordered anew.
        repeat = here.plan.machine.scheduler is None and attempt.position[0]
        key = (
            (attempt.rule, repeat, frozenset(attempt.after), attempt.own_cores)
            if isinstance(attempt.step, Run)
            else attempt
        )
        alike.setdefault(key, []).append(attempt)
    chunks = [each[start : start + size] for each in alike.values() for start in range(0, len(each), size)]
    groups = {}
    for number, (first, *more) in enumerate(sorted(chunks, key=lambda chunk: chunk[0].position)):
        name = marker(here.name, first.rule, first.step) + f"+{len(more)}" * bool(more)
        needs = [marker(here.name, earlier.rule, earlier.step) for earlier in first.after]
        steps = [attempt.step for attempt in (first, *more)]
        groups[name] = StepGroup(here, first.rule, steps, False, needs, len(chunks) - number)
    return groups


def all_groups(here: MachinePlan, work: Work, grouped: bool) -> dict[str, StepGroup]:
    """Add the finished steps. One without a marker is left out, or Snakemake would run it."""
    groups = missing_groups(here, work, grouped)
    missing = {attempt.step.digest for attempt in work.attempts}
    names = markers.existing(here.request.results_folder / here.plan.study.name / markers.FOLDER / here.name)
    last: dict[str, str] = {}  # the marker of each finished step's last rule
    for step in with_dependencies(here.selected):
        if step.digest not in missing and (isinstance(step, Run) or products.finished(work.store, step)):
            needs = [last[need.digest] for need in step.needs if need.digest in last]
            for rule in (rule for rule in rules_of(step) if (rule, step.digest) in names):
                last[step.digest] = f"{here.name}/{rule}/{names[rule, step.digest]}"
                groups[last[step.digest]] = StepGroup(here, rule, [step], True, needs)
                needs = [last[step.digest]]
    for group in (group for group in groups.values() if not group.finished):
        group.needs.extend(last[need.digest] for need in group.steps[0].needs if need.digest in last)
    return groups


def rebuild_markers(here: MachinePlan, results: Results) -> None:
    store, steps = here.store(), with_dependencies(here.plan.runs)
    final = {
        run.digest for run in results.runs if run.manifest.machine == here.name and remaining.is_final(run)
    }
    finished = {
        (rule, step.digest): f"{step.slug}-{step.digest}"
        for step in steps
        if (step.digest in final if isinstance(step, Run) else products.finished(store, step))
        for rule in rules_of(step)
    }
    markers.rebuild(results.folder / markers.FOLDER / here.name, finished, {step.digest for step in steps})


def resources(machine: Machine, step: Step) -> dict[str, int | str]:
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
