"""The way from a study to its plan: expand the cases, outline them, and resolve what they name."""

from collections.abc import Iterator
from pathlib import Path

from perfstudy.inputs.pins import CommitLists
from perfstudy.inputs.resolver import Resolver
from perfstudy.plan.choices import NOTHING_YET, Choices
from perfstudy.plan.expansion import expand
from perfstudy.plan.outline import Outliner
from perfstudy.plan.plan import Plan, repeats_of
from perfstudy.plan.planner import Planner
from perfstudy.plan.steps import Step, with_dependencies
from perfstudy.spec.load import Study
from perfstudy.store import migrate
from perfstudy.store.digests import Digests
from perfstudy.store.hashes import Hashes
from perfstudy.store.layout import Store


def resolver_for(study: Study, machine: str, results: Path) -> Resolver:
    """Return one for a command that has no store open yet."""
    here = study.on(machine)
    store = Store(results, here.machine.name)
    return Resolver(here, study.finder, store, Digests(results), CommitLists(results))


def make(study: Study, machine: str, resolver: Resolver, choices: Choices = NOTHING_YET) -> Plan:
    expansion = expand(study, machine, choices, resolver.commits_of)
    outliner = Outliner(expansion.machine)
    outlines = [outliner.of(asked.case) for asked in expansion.cases]
    inputs = resolver.resolve(outliner.wanted)
    return Plan(study, machine, choices, expansion, outlines, inputs, repeats_of(expansion, outlines, inputs))


def claim_old_attempts(plan: Plan, store: Store, digests: Digests) -> None:
    """Let the store find the attempts that an earlier release made of these steps. This writes nothing."""
    steps = with_dependencies(plan.runs)
    store.rename(migrate.claims(store, ((step.kind, step.digest, step.digest) for step in steps)))
    planned, passwords = {step.digest for step in steps}, plan.inputs.passwords
    for hashes in migrate.FormerHashes.variants(store, digests, passwords):
        if all(step.digest in store.hashes(step.kind) for step in steps):
            return
        if not migrate.has_unknown_steps(store, planned):
            return
        pairs = zip(_steps(plan, hashes), _steps(plan, Hashes(passwords)), strict=True)
        store.rename(migrate.claims(store, ((new.kind, old.digest, new.digest) for old, new in pairs)))


def _steps(plan: Plan, hashes: Hashes) -> Iterator[Step]:
    """Yield them in an order that does not depend on their hashes."""
    planner = Planner(plan.expansion, plan.outlines, plan.inputs, hashes)
    for repeats in planner.repeats:
        yield from repeats
    yield from planner.builds.values()
    yield from planner.fetches.values()
