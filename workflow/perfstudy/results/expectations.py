"""Whether a run ended as the study's `expect` says."""

import regex

from perfstudy.results.logs import Log
from perfstudy.results.outcomes import Outcome
from perfstudy.spec.judging import Expectation
from perfstudy.spec.selector import selects


def expectation_for(expect: list[Expectation], attributes: dict[str, str]) -> Expectation | None:
    """Return the first entry of `expect` that selects the case."""
    return next((entry for entry in expect if selects(entry.when, attributes)), None)


def as_expected(expectation: Expectation, outcome: Outcome) -> bool:
    if outcome.status not in expectation.status:
        return False
    if expectation.contains is None:
        return True
    if outcome.cause is None:  # the step never started, so there is no log
        return bool(regex.search(expectation.contains, outcome.reason, timeout=1))
    return outcome.cause.log.is_file() and bool(Log(outcome.cause.log).search(expectation.contains))
