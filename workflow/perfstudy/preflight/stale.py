"""Finds the stored builds and runs that were made under other conditions than a new one would have."""

import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from perfstudy.formatting import counted, listing
from perfstudy.plan import allocation
from perfstudy.plan.steps import Build, Environment, PlannedCase, Run, Step, with_dependencies
from perfstudy.preflight.trial import Trial, Trials, side_by_side
from perfstudy.scripts import observing
from perfstudy.scripts.bash import Library
from perfstudy.scripts.writer import ScriptContext, run_variables
from perfstudy.spec.machine import Machine
from perfstudy.store import conditions, packages
from perfstudy.store.conditions import NODE, SOFTWARE, Conditions, Differences
from perfstudy.store.hashes import digest_of
from perfstudy.store.layout import Store
from perfstudy.store.record import Record

_Probe = tuple[Trial, str]  # an environment, and the bash that observes it
_OF_A_BUILD = ("compiler", "mpi", "modules", "conda")


class Present:
    """The conditions that steps would have now, as far as this host can see them."""

    def __init__(self, machine: Machine) -> None:
        self._machine, self._trials = machine, Trials(machine)
        self._context = ScriptContext(machine, Library.under(Path()))
        self._probes: dict[Build | PlannedCase, _Probe] = {}
        self._seen: dict[_Probe, Conditions] = {}
        self._kinds = {*SOFTWARE, "env", *([] if machine.scheduler else NODE)}

    def look(self, steps: Iterable[Step]) -> None:
        """Load each distinct environment once. It writes nothing but scratch files."""
        probes = {self._probe(step): step for step in steps if isinstance(step, Build | Run)}
        if new := [probe for probe, step in probes.items() if probe not in self._seen and _can_load(step)]:
            with tempfile.TemporaryDirectory(prefix="perfstudy-") as scratch:
                context = replace(self._context, library=Library.under(Path(scratch)))
                context.library.write()

                def run(probe: _Probe) -> None:
                    record = replace(probe[0], probe=probe[1]).run(context, template="conditions").record
                    kinds = _OF_A_BUILD if isinstance(probes[probe], Build) else self._kinds
                    loaded = record.ending == "ok"  # if not, the checks say why
                    self._seen[probe] = conditions.only(conditions.of(record), kinds) if loaded else {}

                side_by_side(run, new)

    def of(self, step: Build | Run) -> Conditions:
        return self._seen.get(self._probe(step), {})

    def digest(self, step: Step) -> str:
        """Return the hash that a new attempt records. While it stays, a difference is that of the hosts."""
        return digest_of(conditions=self.of(step)) if isinstance(step, Build | Run) else ""

    def is_exact(self, step: Step) -> bool:
        """Whether a look sees just what the step itself will, so that the step needs no such hash."""
        if not isinstance(step, Build | Run):
            return True
        stack = step.stack if isinstance(step, Build) else step.case.stack
        plain = not any(layer.setup or layer.install or layer.modules for layer in stack.layers)
        return plain and not allocation.is_submitted(self._machine, step.kind)

    def _probe(self, step: Build | Run) -> _Probe:
        key = step if isinstance(step, Build) else step.case
        if key not in self._probes:
            if isinstance(step, Build):
                trial = self._trials.of(step, {**step.variables, **self._context.hardware})
                lines = observing.for_build(step) if not step.stack.container else iter(())  # it is hashed
            else:
                variables = run_variables(self._context, step)
                trial = self._trials.of(step, variables)
                lines = observing.for_run(step.case, variables, self._context.key_file)
            self._probes[key] = trial, "\n".join(lines)
        return self._probes[key]


@dataclass
class Stale:
    steps: dict[Step, Differences] = field(default_factory=dict)

    def notice(self) -> Iterator[str]:
        if not self.steps:
            return
        kinds = Counter(step.kind.removesuffix("s") for step in self.steps)
        what = listing(counted(count, kind) for kind, count in kinds.items())
        yield f"Warning: conditions have changed, which makes {what} stale:"
        changes = dict.fromkeys(change for each in self.steps.values() for change in each.items())
        yield from (f"  {conditions.described([each], 'then {}, now {}')}" for each in list(changes)[:10])
        yield "  Stale results stay, but are not compared with new ones. `--rerun stale` redoes them."


def find(runs: Sequence[Run], store: Store, present: Present) -> Stale:
    """A step is also stale if a build that it needs is, or has been made again by another compiler."""
    records: dict[Step, Record] = {}
    for step in with_dependencies(runs):
        attempt = isinstance(step, Build | Run) and store.standing(step.kind, step.digest)
        if attempt and attempt.record.ending == "ok":
            records[step] = attempt.record
    present.look(records)
    # Compute nodes cannot be seen from here, so the newest run speaks for them.
    of_runs = (record for step, record in records.items() if isinstance(step, Run))
    newest = max(of_runs, key=lambda record: record.number("started") or 0, default=Record({}))
    nodes = conditions.only(conditions.of(newest), NODE)
    stale = Stale()
    for step, record in records.items():
        assert isinstance(step, Build | Run)
        then = conditions.of(record)
        now = {} if record["probed"] == present.digest(step) else dict(present.of(step))
        if isinstance(step, Run):
            build = records.get(step.case.build) if step.case.build else None
            if build:
                now |= conditions.only(conditions.of(build), ["compiler"])
            now = {key: value for key, value in nodes.items() if key not in present.of(step)} | now
        found = {key: pair for need in step.needs for key, pair in stale.steps.get(need, {}).items()}
        if found := conditions.differences(then, now) or found:
            stale.steps[step] = found
    return stale


def _can_load(step: Step) -> bool:
    """A missing conda environment would look like another compiler."""
    environments = (need for need in step.needs if isinstance(need, Environment))
    return all(packages.is_whole(each.packages.prefix) for each in environments)
