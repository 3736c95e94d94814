"""What `run` would do on one machine, and what that can cost."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from perfstudy.batch.packing import BatchStep, JobRequest, pack
from perfstudy.formatting import counted
from perfstudy.plan import allocation
from perfstudy.plan.changes import changes
from perfstudy.plan.manifests import stored_manifest
from perfstudy.plan.plan import Plan
from perfstudy.plan.reuse import finished
from perfstudy.plan.steps import Build, Run, Step, with_dependencies
from perfstudy.plan.work import PlannedAttempt, Work
from perfstudy.store import manifest, migrate

_LISTED = 12  # steps of each kind that are named


class Preview:
    def __init__(self, plan: Plan, selected: Sequence[Run], work: Work) -> None:
        self.plan, self.work = plan, work
        self._unfit = Counter(run.case.unfit_reason for run in selected if run.case.unfit_reason)
        self.can_run = len(selected) > self._unfit.total()
        self._cases = len({(id(run.case.application), *run.case.variables.values()) for run in selected})
        self.new: dict[str, list[Step]] = {
            "builds": [attempt.step for attempt in work.attempts if attempt.rule == "build"],
            "runs": [attempt.step for attempt in work.attempts if isinstance(attempt.step, Run)],
        }
        builds = (step for step in with_dependencies(selected) if isinstance(step, Build))
        self.done = {
            "builds": sum(b not in self.new["builds"] and bool(finished(work.store, b)) for b in builds),
            "runs": len(selected) - self._unfit.total() - len(self.new["runs"]),
        }
        self.jobs = self._jobs()
        self.node_hours = sum(job.shape.nodes * job.seconds for job in self.jobs) / 3600

    def lines(self, results: Path) -> Iterator[str]:
        plan = self.plan
        yield f"{plan.study.name} on {plan.machine.name}: {counted(self._cases, 'case')}"
        if plan.is_adaptive and self.new["runs"]:
            yield "It goes on in rounds until it has its answer. This is the most that it can take."
        for kind, new in self.new.items():
            yield f"{kind.title()}: {len(new)} new, {self.done[kind]} done"
            labels = Counter(step.subject for step in new)
            for label, count in [*labels.items()][:_LISTED]:
                yield f"  {label}, {count} repeats" if count > 1 else f"  {label}"
            if len(labels) > _LISTED:
                yield f"  and {len(labels) - _LISTED} more"
        for key, count in (("where", plan.left_out.by_where), ("exclude", plan.left_out.by_exclude)):
            if count:
                yield f"Left out by `{key}`: {count}"
        yield from (f"Cannot run: {count}, {reason}" for reason, count in self._unfit.items())
        if waiting := sum(step.digest in self.work.submitted for step in self.new["runs"]):
            yield f"Already submitted: {waiting} of the new runs"
        if plan.machine.scheduler:
            yield f"Allocations: {len(self.jobs)}, which cost at most {self.node_hours:.2f} node-hours"
        if earlier := stored_manifest(plan, results):
            ran_at = manifest.path_of(results, plan.study.name, plan.machine.name).stat().st_mtime
            news = changes(earlier.with_hashes(migrate.renamed_hashes(self.work.store)), plan, ran_at)
            yield "Changed since the last run:" if news else "The study is as it was at the last run."
            yield from (f"  {line}" for line in news)

    def totals(self) -> dict[str, Any]:
        counts = {kind: {"new": len(new), "done": self.done[kind]} for kind, new in self.new.items()}
        return {**counts, "allocations": len(self.jobs), "node_hours": self.node_hours}

    def _rounds(self) -> dict[Step, int]:
        """Number the runs so that those of different rounds differ, since they cannot share a job."""
        rounds, tries = dict[Step, int](), Counter[int]()
        for runs in self.plan.repeats:
            index = runs[0].case.rules[0]
            search, repeats = self.plan.rules[index].search, self.plan.rules[index].repeats
            tries[index] += not runs[0].case.tool
            for run in runs:
                look = sum(run.repeat > count for count in repeats.looks) if repeats else 0
                if not search:
                    rounds[run] = look
                elif run.repeat <= search.repeats:
                    rounds[run] = (tries[index] - 1) // search.wave
                else:  # each leader may be measured again in a round of its own
                    rounds[run] = (look + 1) * search.budget + tries[index]
        return rounds

    def _jobs(self) -> list[JobRequest]:
        machine = self.plan.machine
        # A step that waits for a submitted one cannot share its job.
        waves: dict[PlannedAttempt, int] = {}
        steps: dict[tuple[int, int], list[BatchStep]] = {}
        rounds = self._rounds() if machine.scheduler and self.plan.is_adaptive else {}
        for attempt in self.work.attempts:
            submitted = allocation.is_submitted(machine, attempt.step.kind)
            waves[attempt] = max((waves[earlier] for earlier in attempt.after), default=0) + submitted
            if submitted and attempt.step.digest not in self.work.submitted:
                steps.setdefault((rounds.get(attempt.step, 0), waves[attempt]), []).append(
                    attempt.batch_step(machine)
                )
        return [
            job for wave in sorted(steps) if machine.scheduler for job in pack(machine.scheduler, steps[wave])
        ]


def added(totals: Sequence[Any]) -> Any:
    """Add the totals of several machines, key by key."""
    if isinstance(totals[0], dict):
        return {key: added([each[key] for each in totals]) for key in totals[0]}
    return round(sum(totals), 4)
