"""What `run` would do on one machine, and what that can cost."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from perfstudy.batch.packing import BatchStep, JobRequest, pack
from perfstudy.formatting import counted, number
from perfstudy.plan import allocation
from perfstudy.plan.changes import changes
from perfstudy.plan.cost import Costs, max_node_hours
from perfstudy.plan.manifests import stored_manifest
from perfstudy.plan.plan import Plan
from perfstudy.plan.reuse import finished
from perfstudy.plan.steps import Build, Run, Step, with_dependencies
from perfstudy.plan.work import PlannedAttempt, Work
from perfstudy.store import manifest, migrate, spending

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
        self._costs = Costs(plan, work.store)
        self.jobs = self._jobs(self._costs.times())
        self._asked = _node_hours(self.jobs)
        # If every run takes its whole limit, that is soon known, and the jobs are packed accordingly.
        self.node_hours = max(self._asked, _node_hours(self._jobs(None)))
        self.expected_node_hours = self._costs.expected_node_hours(work.attempts)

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
        left_out = plan.expansion.left_out
        for key, count in (("where", left_out.by_where), ("exclude", left_out.by_exclude)):
            if count:
                yield f"Left out by `{key}`: {count}"
        yield from (f"Cannot run: {count}, {reason}" for reason, count in self._unfit.items())
        if waiting := sum(step.digest in self.work.submitted for step in self.new["runs"]):
            yield f"Already submitted: {waiting} of the new runs"
        yield from self._cost_lines()
        if earlier := stored_manifest(results, plan.study.name, plan.machine.name):
            ran_at = manifest.path_of(results, plan.study.name, plan.machine.name).stat().st_mtime
            news = changes(earlier.with_hashes(migrate.renamed_hashes(self.work.store)), plan, ran_at)
            yield "Changed since the last run:" if news else "The study is as it was at the last run."
            yield from (f"  {line}" for line in news)

    def totals(self) -> dict[str, Any]:
        counts = {kind: {"new": len(new), "done": self.done[kind]} for kind, new in self.new.items()}
        costs = {"node_hours": self.node_hours, "expected_node_hours": self.expected_node_hours}
        return {**counts, "allocations": len(self.jobs), **costs}

    def _cost_lines(self) -> Iterator[str]:
        expected = f"about {number(self.expected_node_hours)}" if self.expected_node_hours else ""
        if self.plan.machine.scheduler:
            yield f"Allocations: {len(self.jobs)}, which ask for {self._asked:.2f} node-hours"
            most = f"at most {self.node_hours:.2f} node-hours"
            if self.jobs and expected:
                yield f"Cost: {expected}, and {most}"
            elif self.jobs:
                yield f"Cost: {most}; no run's time is known yet"
        elif expected:
            yield f"Cost: {expected} node-hours"
        if (allowed := max_node_hours(self.plan)) is not None:
            spent = spending.read(self.work.store.folder, self.plan.study.name) or spending.Spending()
            spent.close_ended(self.work.store.folder)
            yield f"Spent: {number(spent.node_seconds / 3600)} of the {allowed:g} that max_node_hours allows"
            left = 3600 * allowed - spent.node_seconds
            limits = (each.nodes * each.limit for each in map(self._costs.opened, self.work.attempts))
            if too_long := sum(limit > max(left, 0) for limit in limits):
                yield f"Will not start: {counted(too_long, 'step')}, whose limit does not fit in the rest"
            elif 3600 * (self.expected_node_hours or 0) > left:
                yield "That is expected to stop it before its end."

    def _rounds(self) -> dict[Step, int]:
        """Number the runs so that those of different rounds differ, since they cannot share a job."""
        rounds, tries = dict[Step, int](), Counter[int]()
        for runs in self.plan.repeats:
            index = runs[0].case.rules[0]
            search, repeats = self.plan.rules[index].search, self.plan.rules[index].repeats
            if not runs[0].case.tool:
                tries[index] += 1
            for run in runs:
                look = sum(run.repeat > count for count in repeats.looks) if repeats else 0
                if not search:
                    rounds[run] = look
                elif run.repeat <= search.repeats:
                    rounds[run] = (tries[index] - 1) // search.wave
                else:  # each leader may be measured again in a round of its own
                    rounds[run] = (look + 1) * search.budget + tries[index]
        return rounds

    def _jobs(self, times: Mapping[str, float] | None) -> list[JobRequest]:
        """Pack the steps by the times of their cases, or with None as if each took its limit."""
        machine = self.plan.machine
        if not machine.scheduler:
            return []
        # A step that waits for a submitted one cannot share its job.
        waves: dict[PlannedAttempt, int] = {}
        steps: dict[tuple[int, int], list[BatchStep]] = {}
        rounds = self._rounds() if self.plan.is_adaptive else {}
        for attempt in self.work.attempts:
            submitted = allocation.is_submitted(machine, attempt.step.kind)
            waves[attempt] = max((waves[earlier] for earlier in attempt.after), default=0) + int(submitted)
            if submitted and attempt.step.digest not in self.work.submitted:
                step = attempt.batch_step(machine)
                expected = step.seconds if times is None else times.get(self._costs.opened(attempt).case)
                wave = steps.setdefault((rounds.get(attempt.step, 0), waves[attempt]), [])
                wave.append(replace(step, expected=expected))
        return [job for wave in sorted(steps) for job in pack(machine.scheduler, steps[wave])]


def _node_hours(jobs: Sequence[JobRequest]) -> float:
    return sum(job.shape.nodes * job.seconds for job in jobs) / 3600


def added(totals: Sequence[Any]) -> Any:
    """Add the totals of several machines, key by key."""
    if isinstance(totals[0], dict):
        return {key: added([each[key] for each in totals]) for key in totals[0]}
    return None if None in totals else round(sum(totals), 4 if sum(totals) >= 0.01 else 8)
