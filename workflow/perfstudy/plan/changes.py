"""Describes how a plan differs from the one that last ran."""

from collections import Counter
from collections.abc import Iterator

from perfstudy.formatting import counted, listing
from perfstudy.spec.names import PLAIN
from perfstudy.store.manifest import CaseEntry, Manifest


def changes(before: Manifest, now: Manifest) -> list[str]:
    earlier = before.by_key()
    pairs = [(earlier[key], entry) for key, entry in now.by_key().items() if key in earlier]
    causes: Counter[str] = Counter()
    for old, new in pairs:
        if old.runs[0] != new.runs[0]:
            causes[_cause(before, old, now, new)] += len(new.runs)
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


def _cause(before: Manifest, old: CaseEntry, now: Manifest, new: CaseEntry) -> str:
    """Name the deepest step that is new."""
    needs, cause = new.needs, ""
    while fresh := [now.dependencies[digest] for digest in needs if digest not in before.dependencies]:
        name = fresh[0].application or fresh[0].label.partition(" of ")[2]
        cause = {
            "sources": f"the source of {name}",
            "environments": f"the conda environment {name}",
            "builds": f"the build commands or environment of {name}",
        }[fresh[0].kind]
        needs = fresh[0].needs
    tool = "" if old.tool == PLAIN else f" under {old.tool}"
    return cause or f"the commands, environment, input files or launcher of {new.application}{tool}"
