"""What `gate` and `bisect` share: a campaign of revisions that are measured in turns."""

import json
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from perfstudy import exits
from perfstudy.campaign import driver, ending
from perfstudy.campaign.planning import Planning
from perfstudy.campaign.progress import Lines
from perfstudy.inputs import git
from perfstudy.inputs.past_tree import PastTree
from perfstudy.inputs.wanted import Revision, WantedSource
from perfstudy.plan import resolving
from perfstudy.plan.choices import NOW, Choices, Match
from perfstudy.plan.expansion import expand
from perfstudy.plan.plan import Plan
from perfstudy.results.outcomes import Results
from perfstudy.spec import settings
from perfstudy.spec.errors import InputError
from perfstudy.spec.judging import WALL_TIME
from perfstudy.spec.load import Study
from perfstudy.spec.request import Request
from perfstudy.spec.selector import selects
from perfstudy.store import files
from perfstudy.store.hashes import digest_of
from perfstudy.strategies import Strategy

_DAY = 24 * 3600


class Matches:
    """The constructor writes nothing. Its results go into a folder of their own, STUDY-COMMAND."""

    def __init__(self, request: Request, command: str) -> None:
        self.name = Study(request.study, request.settings).name
        self.request = replace(
            request, settings=[*request.settings, f"name={self.name}-{command}", "repeats=1"]
        )
        self._study = Study(request.study, self.request.settings)
        machines = self.request.machines_here(self._study)
        if machines[1:]:
            raise InputError(f"{command} measures on one machine. Choose one with --machine.")
        self._machine, self.folder = machines[0], request.results_folder / self._study.name
        self._unfinished = self.folder / "unfinished.json"
        expansion, only = expand(self._study, self._machine), settings.only(request.only)
        if expansion.searches or any(rules.commit_variable for rules in expansion.rules):
            raise InputError(
                f"{command} takes a study without `search` or `commits`. Set one value, with --set."
            )
        cases = [case for case, *_ in expansion.cases if selects(only, case.attributes)]
        self._resolver = resolving.resolver_for(self._study, self._machine, request.results_folder)
        sources = {WantedSource.of(case.application, case.variables) for case in cases}
        repositories = {self._resolver.sources.repository(source) for source in sources}
        if len(repositories) != 1:
            raise InputError(
                f"{command} takes one source, and the cases have {len(repositories)}. Choose with --only."
            )
        (self.repository,), self._source = repositories, sources.pop()
        self.metrics = {WALL_TIME, *(str(name) for case in cases for name in case.application.metrics)}

    def differ(self, old: str, new: str) -> bool:
        """Whether the study reads anything that the two revisions do not share."""
        if new != NOW:
            return old != new
        tree = PastTree(Path(self.repository.address), old)
        return self._resolver.differs_from(tree, self._plan((NOW,)).inputs)

    def unmeasured_changes(self, old: str) -> tuple[list[Path], list[Path]]:
        """Return the study's YAML files that a commit had otherwise, and the other tracked files."""
        if self.repository.ref is not None:
            return [], []
        tree = PastTree(Path(self.repository.address), old)
        definitions = sorted(filter(tree.differs_at, self._resolver.here.files))
        return definitions, sorted(tree.changed - git.untracked(tree.top) - set(definitions))

    def _plan(self, revisions: tuple[str, ...]) -> Plan:
        choices = Choices(matches=(Match("", revisions, 1),))
        return resolving.make(self._study, self._machine, self._resolver, choices)

    def token(self, revisions: tuple[str, ...]) -> str:
        """Name the timings. An interrupted command keeps its own for a day, if it runs the same."""
        planned = self._plan(revisions)
        key = digest_of(runs=[run.digest for run in planned.runs], only=self.request.only)
        self._state = {"key": key, "token": secrets.token_hex(4), "started": time.time()}
        with suppress(OSError, ValueError, KeyError, TypeError):
            earlier = json.loads(self._unfinished.read_bytes())
            if earlier["key"] == key and 0 <= time.time() - earlier["started"] < _DAY:
                self._state = {name: earlier[name] for name in self._state}
        return str(self._state["token"])

    def _refuse_todays_files(self, measured: Results) -> None:
        past = (run for run in measured.runs if run.key.revision != NOW)
        try:
            self._resolver.refuse_todays_files(
                (Revision(run.key.revision, self._source), run.outcome.record) for run in past
            )
        except InputError:
            self._unfinished.unlink(missing_ok=True)  # these timings must not be taken up again
            raise

    def run(
        self,
        first: Match,
        propose: Strategy,
        conclude: Callable[[Choices, Results], int],
        progress: Lines,
    ) -> int:
        def propose_if_fair(choices: Choices, measured: Results) -> Choices:
            self._refuse_todays_files(measured)
            return propose(choices, measured)

        planning = Planning(self.request, self._study, propose_if_fair, Choices(matches=(first,)))

        def note_the_start(_: object) -> None:
            files.write(self._unfinished, json.dumps(self._state))

        with driver.driven(planning.of_machines([self._machine]), progress, note_the_start) as campaign:
            if campaign.interrupts.received:
                return ending.after_interrupt(campaign.interrupts.error, progress.tell)
            results = campaign.results(campaign.machines[0].only)
            (here,) = campaign.machines
            own = tuple(run for run in results.runs if run.manifest.machine == here.name)
            if remarks := campaign.stopped_by_brakes():
                progress.tell(remarks[0])
                return exits.NOT_PASSED
            if lost := [run for run in own if run.is_open]:
                progress.tell(
                    f"{len(lost)} runs have not ended ({lost[0].outcome.reason}). The same command goes on."
                )
                return exits.NOT_PASSED
            code = conclude(here.plan.choices, replace(results, runs=own))
            self._unfinished.unlink()
            return code
