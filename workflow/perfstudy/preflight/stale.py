"""Finds the stored builds and runs that were made under other conditions than a new one would have."""

import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from perfstudy.formatting import counted, listing
from perfstudy.plan import allocation
from perfstudy.plan.steps import Build, Environment, PlannedCase, Run, Step, with_dependencies
from perfstudy.preflight.trial import Trial, Trials, side_by_side
from perfstudy.scripts import observing
from perfstudy.scripts.bash import Library
from perfstudy.scripts.writer import ScriptContext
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
        self._kinds = {*SOFTWARE, "env"} if machine.scheduler else {*SOFTWARE, "env", *NODE}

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
        """Return the hash that a new attempt records. If it is still the same, nothing here has changed."""
        return digest_of(conditions=self.of(step)) if isinstance(step, Build | Run) else ""

    def is_exact(self, step: Step) -> bool:
        """Whether a look sees just what the step itself will, so that the step needs no such hash."""
        if not isinstance(step, Build | Run):
            return True
        plain = not any(layer.setup or layer.install or layer.modules for layer in step.stack.layers)
        return plain and not allocation.is_submitted(self._machine, step.kind)

    def _probe(self, step: Build | Run) -> _Probe:
        key = step if isinstance(step, Build) else step.case
        if key not in self._probes:
            variables = allocation.variables_of(self._machine, step)
            if isinstance(step, Run):
                lines = observing.for_run(step.case, variables, self._context.key_file)
            else:  # an image's compilers are hashed with it
                lines = iter(()) if step.stack.container else observing.for_build(step)
            self._probes[key] = self._trials.of(step, variables), "\n".join(lines)
        return self._probes[key]


def notice(stale: dict[Step, Differences]) -> Iterator[str]:
    if not stale:
        return
    kinds = Counter(step.kind.removesuffix("s") for step in stale)
    what = listing(counted(count, kind) for kind, count in kinds.items())
    yield f"Warning: conditions have changed, which makes {what} stale:"
    changes = dict.fromkeys(change for each in stale.values() for change in each.items())
    yield from (f"  {conditions.described([each], 'then {}, now {}')}" for each in list(changes)[:10])
    yield "  Stale results stay, but are not compared with new ones. `--rerun stale` redoes them."


def find(runs: Sequence[Run], store: Store, present: Present) -> dict[Step, Differences]:
    """A step is also stale if a build that it needs is, or has been made again by another compiler."""
    steps = (step for step in with_dependencies(runs) if isinstance(step, Build | Run))
    attempts = {step: store.standing(step.kind, step.digest) for step in steps}
    records = {step: made.record for step, made in attempts.items() if made and made.record.ending == "ok"}
    present.look(records)
    # Compute nodes cannot be seen from here, so the newest run speaks for them.
    of_runs = (record for step, record in records.items() if isinstance(step, Run))
    newest = max(of_runs, key=lambda record: record.started, default=Record({}))
    nodes = conditions.only(conditions.of(newest), NODE)
    stale: dict[Step, Differences] = {}
    for step, record in records.items():
        then = conditions.of(record)
        now = {} if record["probed"] == present.digest(step) else dict(present.of(step))
        if isinstance(step, Run):
            build = records.get(step.case.build) if step.case.build else None
            if build:
                now |= conditions.only(conditions.of(build), ["compiler"])
            now = {key: value for key, value in nodes.items() if key not in present.of(step)} | now
        found = {key: pair for need in step.needs for key, pair in stale.get(need, {}).items()}
        if found := conditions.differences(then, now) or found:
            stale[step] = found
    return stale


def _can_load(step: Step) -> bool:
    """A missing conda environment would look like another compiler."""
    environments = (need for need in step.needs if isinstance(need, Environment))
    return all(packages.is_whole(each.packages.prefix) for each in environments)
