"""A study with `search`: waves of new cases, then its leaders again, then any `repeats: {until}`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from perfstudy.analysis.case_results import CaseResult, cases_of
from perfstudy.plan.choices import Choices, Point
from perfstudy.plan.space import Space
from perfstudy.results.outcomes import Results
from perfstudy.spec.adaptive import Search
from perfstudy.spec.case_key import CaseKey
from perfstudy.spec.rules import Rules
from perfstudy.strategies import repeats

_LEADERS, _MOST_LEADERS = 5, 10  # of a search, which are measured again
_FRESH_REPEATS = 5  # at least

Costs = Mapping[Point, float | None]  # of the points tried; None for a case that failed or was wrong


@dataclass(frozen=True)
class Searcher:
    searches: Mapping[int, tuple[Space, Search]]  # by the index of their rules
    rules: Sequence[Rules]

    def propose(self, choices: Choices, results: Results) -> Choices:
        cases = {case.key: case for case in cases_of(results)}
        if not choices.repeats:
            tried = {index: choices.points.get(index, ()) for index in self.searches}
            waves = {index: self._next_wave(index, points, cases) for index, points in tried.items()}
            if any(waves.values()):
                return replace(choices, points={index: (*tried[index], *waves[index]) for index in waves})
        more: dict[CaseKey, int] = {}
        for index in self.searches:
            more |= _leaders_again([case for case in cases.values() if case.experiment[1] == index])
        if more:
            return replace(choices, repeats={**choices.repeats, **more})
        return repeats.propose(choices, results)

    def costliest(self, choices: Choices) -> Choices:
        """Fill each budget with cases of the most nodes, and let the largest of them lead."""
        points, counts = dict(choices.points), dict(choices.repeats)
        for index, (space, search) in self.searches.items():
            tried, rules = points.get(index, ()), self.rules[index]
            if room := search.budget - len(tried):
                drawn = _wave(space, search, dict.fromkeys(tried), max(room, 500))
                tried += tuple(sorted(drawn, key=lambda point: -_nodes(_key(space, point)))[:room])
            points[index] = tried
            assert rules.search
            again = max(_with_fresh(rules.search.repeats), rules.repeats.max if rules.repeats else 0)
            keys = (_key(space, point) for point in tried)
            largest = sorted(keys, key=lambda key: (key not in counts, -_nodes(key)))
            counts |= dict.fromkeys(largest[:_MOST_LEADERS], again)
        return replace(choices, points=points, repeats=counts)

    def _next_wave(
        self, index: int, tried: Sequence[Point], cases: Mapping[CaseKey, CaseResult]
    ) -> list[Point]:
        (space, search), rules = self.searches[index], self.rules[index]
        if not (room := min(search.wave, search.budget - len(tried))):
            return []
        costs = {point: _cost(cases[_key(space, point)]) for point in tried}
        wave = _wave(space, search, costs, room)
        # Baselines count as tries. So they are added only if one serves all, or if a check needs them.
        one_serves_all = len(set(map(space.baseline_of, wave))) == 1 and len(wave) > 1
        if rules.baseline and (one_serves_all or rules.checks_need_baseline):
            ordered = dict.fromkeys(each for point in wave for each in (space.baseline_of(point), point))
            wave = [point for point in ordered if point not in costs and space.case_at(point)][:room]
        return wave


def _key(space: Space, point: Point) -> CaseKey:
    case = space.case_at(point)
    assert case is not None  # a search takes no other point
    return case.key


def _nodes(key: CaseKey) -> int:
    return int(key.variables["nodes"])


def _cost(case: CaseResult) -> float | None:
    return case.merit.cost if case.merit.correct and case.status == "passed" else None


def _wave(space: Space, search: Search, costs: Costs, count: int) -> list[Point]:
    from perfstudy.strategies.optimiser import next_points  # numpy is slow to import

    taken = {_key(space, point) for point in costs}

    def take(point: Point) -> bool:
        case = space.case_at(point)
        if case is None or case.key in taken:  # two points can be one case
            return False
        taken.add(case.key)
        return True

    return next_points(space.values, costs, count, search.budget, search.seed, take, space.points)


def _leaders_again(cases: Sequence[CaseResult]) -> dict[CaseKey, int]:
    """Measure the leaders again, as the best of many noisy results was lucky. Others may then lead."""
    room = _MOST_LEADERS - sum(case.is_contender for case in cases)
    costs = {case: cost for case in cases if (cost := _cost(case)) is not None}
    leaders = sorted(costs, key=costs.__getitem__)[: _LEADERS if room == _MOST_LEADERS else 1]
    return {case.key: _with_fresh(len(case.plain)) for case in leaders[:room] if not case.is_contender}


def _with_fresh(count: int) -> int:
    return count + max(count, _FRESH_REPEATS)
