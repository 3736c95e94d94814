"""A study with `search` or with `repeats: {until}`. The search comes first, then more repeats."""

from collections.abc import Sequence
from dataclasses import replace

from perfstudy.analysis.cases import CaseResult, cases_of
from perfstudy.plan.choices import Choices, Point
from perfstudy.plan.plan import Plan
from perfstudy.plan.space import Space
from perfstudy.results.outcomes import Results
from perfstudy.spec.case_key import CaseKey
from perfstudy.spec.judging import BASELINE
from perfstudy.strategies import repeats

_LEADERS, _MOST_LEADERS = 5, 10  # of a search, which are measured again
_FRESH_REPEATS = 5  # at least


def propose(plan: Plan, results: Results) -> Choices:
    cases, choices = {case.key: case for case in cases_of(results.runs)}, plan.choices
    waves = {index: _next_wave(plan, index, cases) for index in plan.searches}
    if any(waves.values()):
        return replace(choices, points={i: (*choices.points.get(i, ()), *wave) for i, wave in waves.items()})
    more: dict[CaseKey, int] = {}
    for index in plan.searches:
        more |= _leaders_again([case for case in cases.values() if case.experiment[1] == index])
    return replace(choices, repeats={**choices.repeats, **(more or repeats.propose(list(cases.values())))})


def most(plan: Plan) -> Choices:
    """Return the costliest choices that the study could come to."""
    points, counts = dict(plan.choices.points), dict(plan.choices.repeats)
    for index, (space, search) in plan.searches.items():
        tried = points.get(index, ())
        if room := search.budget - len(tried):
            drawn = _wave(space, dict.fromkeys(tried), max(room, 500), search.budget, search.seed)
            tried += tuple(sorted(drawn, key=lambda point: -_nodes(space, point))[:room])
        points[index], rules = tried, plan.rules[index]
        assert rules.search
        again = max(_with_fresh(rules.search.repeats), rules.repeats.max if rules.repeats else 0)
        largest = sorted(tried, key=lambda point: (_key(space, point) not in counts, -_nodes(space, point)))
        counts |= {_key(space, point): again for point in largest[:_MOST_LEADERS]}
    for first, *_ in plan.repeats:
        rules = plan.rules[first.case.rules[0]]
        if rules.repeats and not rules.search:
            counts[first.case.key] = rules.repeats.max
    return replace(plan.choices, points=points, repeats=counts)


def _key(space: Space, point: Point) -> CaseKey:
    case = space.case_at(point)
    assert case is not None  # a search takes no other point
    return case.key


def _nodes(space: Space, point: Point) -> int:
    return int(_key(space, point).variables["nodes"])


def _next_wave(plan: Plan, index: int, cases: dict[CaseKey, CaseResult]) -> list[Point]:
    (space, search), rules = plan.searches[index], plan.rules[index]
    tried = plan.choices.points.get(index, ())
    if not (room := min(search.wave, search.budget - len(tried))) or plan.choices.repeats:
        return []
    found = {point: cases[_key(space, point)] for point in tried}
    costs = {
        point: case.cost if case.correct and case.status == "passed" else None
        for point, case in found.items()
    }
    wave = _wave(space, costs, room, search.budget, search.seed)
    baselines = dict.fromkeys(map(space.baseline_of, wave))
    # Baselines count as tries. So they are added only if one serves all, or if a check needs them.
    if rules.baseline and (
        (len(baselines) == 1 and wave[1:]) or any(check.near == BASELINE for check in rules.checks)
    ):
        ordered = dict.fromkeys(each for point in wave for each in (space.baseline_of(point), point))
        wave = [point for point in ordered if point not in costs and space.case_at(point)][:room]
    return wave


def _wave(space: Space, costs: dict[Point, float | None], count: int, budget: int, seed: int) -> list[Point]:
    from perfstudy.strategies import search  # numpy is slow to import

    taken = {_key(space, point) for point in costs}

    def take(point: Point) -> bool:
        case = space.case_at(point)
        if case is None or case.key in taken:  # two points can be one case
            return False
        taken.add(case.key)
        return True

    return search.propose(space.values, costs, count, budget, seed, take, space.points)


def _leaders_again(cases: Sequence[CaseResult]) -> dict[CaseKey, int]:
    """The best of many noisy results flatters itself. New leaders may come up as the first ones fall back."""
    room = _MOST_LEADERS - sum(case.is_contender for case in cases)
    best = sorted(
        (case for case in cases if case.correct and case.status == "passed"), key=lambda case: case.cost
    )
    leaders = best[: _LEADERS if room == _MOST_LEADERS else 1]
    return {case.key: _with_fresh(len(case.plain)) for case in leaders[:room] if not case.is_contender}


def _with_fresh(count: int) -> int:
    return count + max(count, _FRESH_REPEATS)
