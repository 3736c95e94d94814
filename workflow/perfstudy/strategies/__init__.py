"""From the results so far to the next round. A strategy is pure, so a replay takes the same path."""

from collections.abc import Callable

from perfstudy.plan.choices import Choices
from perfstudy.plan.plan import Plan
from perfstudy.results.outcomes import Results
from perfstudy.strategies import repeats, search

# It is called once all that the choices ask for has ended, and returns them unchanged when it is done.
Strategy = Callable[[Choices, Results], Choices]


def of_study(plan: Plan) -> Strategy:
    """Return the strategy that the study's own keys `search` and `repeats` ask for."""
    searches = plan.expansion.searches
    return search.Searcher(searches, plan.rules).propose if searches else repeats.propose


def costliest(plan: Plan) -> Choices:
    """Return the costliest choices that this strategy could come to."""
    return search.Searcher(plan.expansion.searches, plan.rules).costliest(repeats.costliest(plan))
