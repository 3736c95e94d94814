"""Finds the same case again: among other results, on another machine, or as its baseline."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from perfstudy.grouping import determined_by, grouped, varying
from perfstudy.spec.case_key import CaseKey
from perfstudy.spec.names import PER_NODE
from perfstudy.spec.rules import Rules
from perfstudy.spec.selector import selects
from perfstudy.store.manifest import CaseEntry, Manifest

_ACROSS_EXPERIMENTS = {"machine", "cpu", "cpu_model", "application"}


def without(values: Mapping[str, str], names: Collection[str]) -> dict[str, str]:
    return {name: value for name, value in values.items() if name not in names}


def counterparts(
    cases: Iterable[CaseKey], candidates: Iterable[CaseKey], ignoring: Collection[str]
) -> dict[CaseKey, list[CaseKey]]:
    """Return for each case the candidates that agree with it in all names but those to ignore."""

    def rest(case: CaseKey) -> object:
        return frozenset(without(case.values, ignoring).items())

    alike = grouped(candidates, rest)
    return {case: alike.get(rest(case), []) for case in cases}


def same_cases(old: Sequence[CaseKey], new: Sequence[CaseKey]) -> dict[CaseKey, CaseKey]:
    """Map each new case to the old one, in the old order, if the old side has it."""
    found = counterparts(old, new, ignoring=settings_of(old, new))
    return {alike[0]: case for case, alike in found.items() if alike}


def settings_of(*sides: Sequence[CaseKey]) -> list[str]:
    """Return the names with at most one value on each side, such as a commit or the machine.

    They tell no cases apart, and are what is being compared.
    """
    swept = {"tool"}
    for side in sides:
        swept.update(varying(case.values for case in side))
        # A name that only some cases of an application have tells those apart, too.
        for alike in grouped(side, lambda case: (case.application, case.tool)).values():
            swept.update(name for case in alike for name in case.values.keys() ^ alike[0].values.keys())
    names = dict.fromkeys(name for side in sides for case in side for name in case.values)
    return [name for name in names if name not in swept]


@dataclass(frozen=True)
class _Member:
    key: CaseKey
    attributes: Mapping[str, str]
    rules: Rules
    experiment: object


def baselines_in(entries: Iterable[tuple[Manifest, CaseEntry]]) -> dict[CaseKey, CaseKey]:
    """Map each plain case to its baseline, which may be itself. docs/files.md gives the rule."""
    members: dict[CaseKey, _Member] = {}
    for manifest, entry in entries:
        key, rules = manifest.key_of(entry), manifest.rules_of(entry)
        if key == key.plain or key.plain not in members:
            is_shared = not _ACROSS_EXPERIMENTS.isdisjoint(rules.baseline)
            experiment = repr(rules.baseline) if is_shared else (manifest.machine, entry.rules)
            attributes = manifest.attributes(entry) | {"tool": key.plain.tool}
            members[key.plain] = _Member(key.plain, attributes, rules, experiment)
    found: dict[CaseKey, CaseKey] = {}
    with_baseline = (member for member in members.values() if member.rules.baseline)
    for own in grouped(with_baseline, lambda member: member.experiment).values():
        found |= _baselines_of(own, members)
    return found


def _baselines_of(experiment: Sequence[_Member], every: Mapping[CaseKey, _Member]) -> dict[CaseKey, CaseKey]:
    rules, cases = experiment[0].rules, [member.key for member in experiment]
    named, attributes = [*map(str, rules.baseline)], [member.attributes for member in experiment]
    tied = [name for name in varying(case.values for case in cases) if determined_by(name, named, attributes)]
    following = {*named, *tied, *rules.derived, PER_NODE}
    resources = {"nodes", "gpus"}
    if resources.intersection(named):
        resources.add("ranks")

    def distance(case: CaseKey, candidate: CaseKey) -> tuple[bool, int]:
        moved = sum(case.values.get(name) != candidate.values.get(name) for name in resources - following)
        return every[candidate].experiment != every[case].experiment, moved

    selected = (key for key, member in every.items() if selects(rules.baseline, member.attributes))
    found = {}
    for case, candidates in counterparts(cases, selected, ignoring=following | resources).items():
        by_distance = grouped(candidates, lambda candidate: distance(case, candidate))  # noqa: B023
        if candidates and len(nearest := by_distance[min(by_distance)]) == 1:
            found[case] = nearest[0]
    return found
