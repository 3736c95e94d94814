"""All that the rules know of a study."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path

from perfstudy.campaign.step_table import Row, Table
from perfstudy.spec.request import Request
from perfstudy.store.hashes import digest_of


def plan_file(results: Path, request: Request) -> Path:
    """Return where the rule `check` writes its plan. A stock executor's job derives this from its config."""
    return results / "store" / f"plan-{digest_of(request=repr(request))}.json"


@dataclass(eq=False)
class Wiring:
    """The fields are what rules are made of, and reading them has no effect. The methods are their work."""

    folder: Path  # the study's output folder
    plan: Path
    submitted: Collection[str]  # the rules whose jobs go to a scheduler
    resources: Collection[str]  # their names
    table: Table = field(default_factory=dict, repr=False)
    due: Collection[str] = ()  # which of `report` and `verdict` must run, whatever their files' times say

    def row(self, machine: str, rule: str, step: str) -> Row:
        return self.table[f"{machine}/{rule}/{step}"]

    def run(self, row: Row, threads: int, log: str) -> None:
        """Run the scripts of the row's steps on this host. Raise if one fails unexpectedly."""
        raise NotImplementedError

    def submit(self, row: Row, log: str, on_end: Callable[[bool], None]) -> None:
        """For the executor `packed`: submit the row's steps, and later say whether they have succeeded."""
        raise NotImplementedError

    # Only plain `snakemake` reaches the next three rules, and needs the last hook.

    def check(self, log: str) -> None:
        raise NotImplementedError

    def report(self, log: str) -> None:
        raise NotImplementedError

    def verdict(self, log: str) -> None:
        raise NotImplementedError

    def take_signals(self) -> None:
        """Take SIGTERM back from Snakemake, which would wait for every running job."""

    def end(self, succeeded: bool) -> None:
        """Write the report if no rule has, and exit with the study's own code."""
