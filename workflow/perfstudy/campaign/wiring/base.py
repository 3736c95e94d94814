"""The paths and functions that rules are written with."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from perfstudy.campaign.graph import VERDICT
from perfstudy.plan.steps import digest_of
from perfstudy.spec.request import Request
from perfstudy.store import markers

OfWildcards = Callable[[Any], Any]


@dataclass(frozen=True)
class SnakemakeJob:
    run: Callable[[int, str], None]  # takes the threads and the log, and raises if a step fails
    submit: Callable[[str, Callable[[bool], None]], None] | None = None  # for the packed executor
    inputs: Sequence[str] = ()
    priority: int = 0
    threads: int = 1
    resources: Mapping[str, int | str] = field(default_factory=dict)


def plan_file(results: Path, request: Request) -> Path:
    """Return where the rule `check` writes its plan. A remote job derives this from its config."""
    return results / "store" / f"plan-{digest_of(request=repr(request))}.json"


class Wiring:
    """Each function that takes a rule returns what that rule's directive of the same name needs."""

    def __init__(
        self, folder: Path, plan: Path, submitted: Collection[str], resources: Collection[str]
    ) -> None:
        self.folder, self.plan = str(folder), str(plan)
        self.passed = f"{folder}/{VERDICT}"
        self._submitted, self._resources = submitted, resources

    def output(self, rule: str) -> str:
        return self.path(f"{{machine}}/{rule}/{{step}}")

    def log(self, rule: str) -> str:
        return f"{self.output(rule)}.log"

    def localrule(self, rule: str) -> bool:
        return rule not in self._submitted

    def job(self, rule: str) -> Callable[[Any], SnakemakeJob]:
        return lambda wildcards: self._job(f"{wildcards.machine}/{rule}/{wildcards.step}")

    def input(self, rule: str) -> OfWildcards:
        return lambda wildcards: self.job(rule)(wildcards).inputs if wildcards else self._inputs(rule)

    def priority(self, rule: str) -> OfWildcards:
        return lambda wildcards: self.job(rule)(wildcards).priority

    def threads(self, rule: str) -> OfWildcards:
        return lambda wildcards: self.job(rule)(wildcards).threads

    def resources(self, rule: str) -> dict[str, OfWildcards]:
        def resource(name: str) -> OfWildcards:
            return lambda wildcards: self.job(rule)(wildcards).resources.get(name)

        return {name: resource(name) for name in self._resources}

    def path(self, marker: str) -> str:
        return f"{self.folder}/{markers.FOLDER}/{marker}"

    def take_signals(self) -> None:
        """Take SIGTERM back from Snakemake, which would wait for every running job."""

    def end(self, succeeded: bool) -> None:
        """Write the report if no rule has, and exit with the study's own code."""

    def _job(self, marker: str) -> SnakemakeJob:
        raise NotImplementedError

    def _inputs(self, rule: str) -> Sequence[str]:
        """Return the inputs of a rule that has no wildcards."""
        return ()
