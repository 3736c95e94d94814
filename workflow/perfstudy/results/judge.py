"""Judges finished attempts, each once."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from perfstudy.readers import Unreadable
from perfstudy.results import lost_output, profiles
from perfstudy.results.checks import Judgement, judge_output
from perfstudy.results.logs import Log
from perfstudy.spec.judging import WALL_TIME
from perfstudy.spec.rules import Rules
from perfstudy.store.layout import Attempt
from perfstudy.store.record import ADOPTED


@dataclass(frozen=True)
class Terms:
    """All that the judging of a case's attempts depends on."""

    rules: Rules
    attributes: Mapping[str, str]
    reader: str  # of its profile, or "none"
    is_imported: bool

    @cached_property
    def key(self) -> object:
        rules = self.rules.model_dump_json(include={"metrics", "checks", "references"})
        return rules, frozenset(self.attributes.items()), self.reader, self.is_imported


class Judge:
    """A command makes one, and passes it to each `collect`, so that no output is read twice.

    It writes nothing, unless it `saves_profiles`: then a profile that it has read is kept in normal form.
    """

    def __init__(self, saves_profiles: bool = False) -> None:
        self.saves_profiles = saves_profiles
        self._judgements: dict[object, Judgement] = {}
        self._searches: dict[object, bool] = {}
        self._endless: set[str] = set()

    def judgement(self, attempt: Attempt, terms: Terms) -> Judgement:
        """Judge an attempt that exited with 0."""
        has_lost_profile = terms.reader != "none" and profiles.is_lost(attempt)
        key = _identity(attempt), terms.key, has_lost_profile
        if key not in self._judgements:
            name = attempt.record[ADOPTED]
            found = self._of_adopted(attempt, terms) if name else self._of_output(attempt, terms)
            if found.status == "passed" and terms.reader != "none":
                found = self._with_profile(found, attempt, terms)
            self._judgements[key] = found
        return self._judgements[key]

    def log_holds(self, attempt: Attempt, pattern: str) -> bool:
        """Search the log of an attempt that has ended. This may raise `EndlessPattern`."""
        key = _identity(attempt), pattern
        if key not in self._searches:
            self._searches[key] = attempt.log.is_file() and bool(self._log(attempt.log).search(pattern))
        return self._searches[key]

    def _log(self, path: Path) -> Log:
        return Log(path, self._endless)

    def _of_output(self, attempt: Attempt, terms: Terms) -> Judgement:
        wall_times = attempt.record.wall_times
        if not wall_times:
            return Judgement("unreadable", "its record is damaged: it lacks the wall time")
        passes = []
        for suffix, wall_time in zip(lost_output.passes(attempt), wall_times, strict=True):
            log, work = self._log(attempt.folder / f"log{suffix}"), attempt.folder / f"work{suffix}"
            passes.append(
                judge_output(terms.rules, terms.attributes, log, work, wall_time, terms.is_imported)
            )
        found = next((each for each in passes if each.status != "passed"), passes[0])
        return replace(found, readings={**found.readings, WALL_TIME: {None: sum(wall_times)}})

    def _of_adopted(self, attempt: Attempt, terms: Terms) -> Judgement:
        """It has no wall time, and a profile comes without its program's output."""
        if problem := attempt.record["reason"]:
            return Judgement("unreadable", problem)
        if terms.reader != "none":
            return Judgement("passed", "")
        log, work = self._log(attempt.folder / "log"), attempt.folder / "work"
        return judge_output(terms.rules, terms.attributes, log, work, confined=True)

    def _with_profile(self, found: Judgement, attempt: Attempt, terms: Terms) -> Judgement:
        if profiles.is_lost(attempt) and not terms.is_imported:
            return Judgement("interrupted", lost_output.reason_for("profile"))
        is_adopted = bool(attempt.record[ADOPTED])  # people often profile one rank of many
        try:
            ranks = 1 if is_adopted else int(terms.attributes["ranks"])
            profiles.check(attempt, terms.reader, ranks, self.saves_profiles)
        except Unreadable as problem:
            reason = str(problem).removeprefix(f"{profiles.raw_data(attempt)}: " if is_adopted else "")
            reason = reason.replace(f"{attempt.folder}/", "")
            return replace(found, status="unreadable", reason=reason, fault="profile")
        return found


def _identity(attempt: Attempt) -> object:
    """The folder alone will not do, since a new attempt may reuse one that was purged."""
    return attempt.folder, attempt.record["started"], attempt.record.ending
