"""Finds each case's baseline."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Protocol, TypeVar

from perfstudy.results.grouping import Identity, determined_by, grouped, varying
from perfstudy.spec.judging import Rules
from perfstudy.spec.names import PER_NODE
from perfstudy.spec.selector import selects

_ACROSS_EXPERIMENTS = {"machine", "cpu", "cpu_model", "application"}


class Peer(Protocol):
    """A case, as far as matching needs to know it."""

    @property
    def identity(self) -> Identity: ...
    @property
    def attributes(self) -> Identity: ...
    @property
    def rules(self) -> Rules: ...
    @property
    def experiment(self) -> object: ...


C = TypeVar("C", bound=Peer)


def matched(cases: Sequence[C]) -> dict[C, C]:
    experiments = grouped(
        (case for case in cases if case.rules.baseline),
        lambda c: repr(c.rules.baseline) if _ACROSS_EXPERIMENTS & set(c.rules.baseline) else c.experiment,
    )
    return {case: base for members in experiments.values() for case, base in _match(members, cases).items()}


def _match(members: Sequence[C], everyone: Sequence[C]) -> dict[C, C]:
    """Pair each member with the one selected case that has the same values otherwise."""
    found: dict[C, C] = {}
    for pool in (members, everyone):  # a case that two experiments share is a member of only one
        candidates = [case for case in pool if selects(members[0].rules.baseline, case.attributes)]
        for ignored in _names_to_ignore(members):
            key = partial(_values_without, ignored)
            by_key = grouped(candidates, key)
            for case in members:
                if case not in found and len(matches := by_key.get(key(case), [])) == 1:
                    found[case] = matches[0]
    return found


def _names_to_ignore(members: Sequence[C]) -> Iterator[set[str]]:
    """Yield ever larger sets of names in which a baseline may differ from its case."""
    named = [str(name) for name in members[0].rules.baseline]
    yield set(named)
    derived = {*members[0].rules.derived, PER_NODE}
    attributes = [case.attributes for case in members]
    implied = {n for n in varying(case.identity for case in members) if determined_by(n, named, attributes)}
    yield {*named, *derived, *implied}
    yield {
        *named,
        *derived,
        *implied,
        "nodes",
        "gpus",
        *(["ranks"] if {"nodes", "gpus"} & set(named) else []),
    }


def _values_without(names: set[str], case: C) -> frozenset[tuple[str, str]]:
    return frozenset(item for item in case.identity.items() if item[0] not in names)
