"""Describes how a plan differs from the one that last ran."""

from collections import Counter
from collections.abc import Iterable, Iterator

from perfstudy.formatting import counted, listing
from perfstudy.plan.manifests import manifest_of
from perfstudy.plan.plan import Plan
from perfstudy.plan.steps import Build, Environment, Fetch, Run, Step, with_dependencies
from perfstudy.spec.errors import shown
from perfstudy.store.hashes import Listing
from perfstudy.store.manifest import Manifest


def changes(before: Manifest, plan: Plan, ran_at: float) -> list[str]:
    now, steps = manifest_of(plan), {step.digest: step for step in with_dependencies(plan.runs)}
    earlier = before.by_key()
    pairs = [(earlier[key], entry) for key, entry in now.by_key().items() if key in earlier]
    causes: Counter[str] = Counter()
    for old, new in pairs:
        if old.runs[0] != new.runs[0]:
            causes[_cause(before, steps[new.runs[0]], ran_at)] += len(new.runs)
    repeats = {(len(old.runs), len(new.runs)) for old, new in pairs if len(old.runs) != len(new.runs)}
    lines = [*_values(before, now)]
    lines += [f"repeats: {new} instead of {old}" for old, new in sorted(repeats)]
    lines += [f"{cause}, which makes {counted(count, 'run')} new" for cause, count in causes.items()]
    if not lines and earlier.keys() != now.by_key().keys():
        lines.append("which combinations are run")
    if [rules.model_dump() for rules in before.rules] != [rules.model_dump() for rules in now.rules]:
        lines.append("metrics, checks, references or expectations, for which nothing needs to run")
    return lines


def _values(before: Manifest, now: Manifest) -> Iterator[str]:
    old, new = _pairs(before), _pairs(now)
    for name in sorted({name for name, _ in old ^ new}):
        parts = []
        for word, pairs in (("new", new - old), ("gone", old - new)):
            if values := sorted(value for key, value in pairs if key == name):
                parts.append(f"{word} {listing(values, most=8)}")
        yield f"{name}: {'; '.join(parts)}"


def _pairs(manifest: Manifest) -> set[tuple[str, str]]:
    return {pair for key in manifest.by_key() for pair in {**key.values, "tool": key.tool}.items()}


def _cause(before: Manifest, step: Step, ran_at: float) -> str:
    """Name the deepest step that is new, and its files that have changed."""
    while fresh := [need for need in step.needs if need.digest not in before.dependencies]:
        step = fresh[0]
    if isinstance(step, Environment):
        return f"the conda environment {step.subject}"
    if isinstance(step, Fetch):
        names = _changed_since([step.source.listing] if step.source.listing else [], ran_at)
        return f"the source of {step.subject} ({names})" if names else f"the source of {step.subject}"
    outside = step.uses.outside
    if names := _changed_since([*outside.declared.values(), *outside.programs, *outside.beside], ran_at):
        return f"the content of {names}"
    if isinstance(step, Build):
        return f"the build commands or environment of {step.application.name}"
    assert isinstance(step, Run)
    tool = f" under {step.case.tool.name}" if step.case.tool else ""
    return f"the commands, environment, input files or launcher of {step.case.application.name}{tool}"


def _changed_since(listings: Iterable[Listing], time: float) -> str:
    recent = (each for each in listings if each.changed_ns > time * 1e9)
    paths = dict.fromkeys(each.root / name for each in recent for name in each.files)
    return listing(shown(path) for path in paths if path.stat().st_ctime > time)
