"""The combinations of a sweep, and the cases at each."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from math import ceil, prod

from perfstudy.plan.cases import Case
from perfstudy.plan.choices import Point
from perfstudy.plan.values import NotChosenYet, Values
from perfstudy.spec import limits
from perfstudy.spec.application import Application, defaults
from perfstudy.spec.errors import InputError, suggestion
from perfstudy.spec.expressions import ExpressionError, names_in
from perfstudy.spec.machine import Machine, Toolchain
from perfstudy.spec.names import (
    BIND,
    BINDINGS,
    COUNTS,
    OF_EVERY_CASE,
    PER_NODE,
    PLAIN,
    SETTABLE_COUNTS,
)
from perfstudy.spec.selector import selects
from perfstudy.spec.study import Experiment, ToolUse
from perfstudy.spec.tree import Text

_MOST_COUNTED = 3000  # combinations


@dataclass
class LeftOut:
    by_where: int = 0
    by_exclude: int = 0
    examples: list[dict[str, str]] = field(default_factory=list)  # attributes of the first excluded cases


def too_many(experiment: Experiment, what: str = f"{limits.RUNS:,} runs") -> InputError:
    where = next(iter(experiment.sweep), experiment.application[0].name).where
    return InputError(f"the study has over {what}. Sweep fewer values, or split it.", where)


def refuse_too_large(experiment: Experiment) -> None:
    combinations = prod(map(len, experiment.sweep.values())) * max(1, len(experiment.cases))
    tried = min(combinations, experiment.search.budget) if experiment.search else combinations
    is_narrowed = (experiment.exclude or experiment.where) and not experiment.search
    if not is_narrowed and tried * max(1, experiment.most_repeats) > limits.RUNS:
        raise too_many(experiment)
    if combinations > limits.COMBINATIONS:
        raise too_many(experiment, f"{limits.COMBINATIONS:,} combinations before `where` and `exclude`")


def undeclared(experiment: Experiment, application: Application) -> list[str]:
    """Return the names that are variables by being derived, or by being chosen for use in a formula.

    Files that exist use no variable, so with them any name will do.
    """
    formulas = experiment.formulas(application)
    texts = [*formulas.values(), *(metric.expr for metric in application.metrics.values() if metric.expr)]
    texts += [
        text
        for _, name, values in experiment.chosen
        if name in SETTABLE_COUNTS
        for text in values
        if not text.isdigit()
    ]
    used = {experiment.commit_variable, *(name for text in texts for name in names_in(text))}
    chosen = (str(name) for _, name, _ in experiment.chosen if name in used or experiment.patterns)
    names = dict.fromkeys([*experiment.spelled, *chosen, *formulas])
    return [name for name in names if name not in (*OF_EVERY_CASE, PER_NODE, BIND)]


class Space:
    """The combinations of one application in one experiment."""

    def __init__(
        self, application: Application, experiment: Experiment, machine: Machine, commits: Sequence[str]
    ) -> None:
        """`commits` are the values of the variable that is swept over commits."""
        self._sweep = {str(name): values for name, values in experiment.sweep.items()}
        if commits:
            self._sweep[experiment.commit_variable] = [*map(Text, commits)]
        self._rows = [{str(name): value for name, value in row.items()} for row in experiment.cases or [{}]]
        self.application, self.experiment, self._machine = application, experiment, machine
        self._formulas = experiment.formulas(application)
        self._shared = {"machine": machine.name, "application": application.name}
        self._shared |= {"cpu": machine.node.cpu, "cpu_model": machine.node.cpu_model}
        self._uses: list[tuple[ToolUse | None, Mapping[str, Text]]] = (
            [(None, {})] if experiment.first_repeats or experiment.logs else []
        )
        for use in experiment.tools:  # a profile that exists was not made with the tool's defaults
            self._uses.append((use, {} if experiment.patterns else defaults(use.tool, use.tool.needs)))
        of_tools = {name: value for _, variables in self._uses for name, value in variables.items()}
        own = defaults(application, application.needs)
        self._toolchains = dict(machine.all_toolchains)
        self._declared = {name: each.variables | own for name, each in self._toolchains.items()}
        self._undeclared = [
            name
            for name in undeclared(experiment, application)
            if name not in of_tools and not any(name in names for names in self._declared.values())
        ]
        self._defaults = {
            name: {
                **self._shared,
                **machine.node_values,
                BIND: "default",
                **of_tools,
                **variables,
                "toolchain": name,
            }
            for name, variables in self._declared.items()
        }

    @property
    def values(self) -> list[Sequence[str]]:
        """What each index of a point chooses from."""
        return [[f"row {number}" for number in range(len(self._rows))], *self._sweep.values()]

    def cases(self, left_out: LeftOut, points: Sequence[Point] | None = None) -> Iterator[Case]:
        """Yield the cases at these points, or else all. `left_out` counts those that the study drops."""
        seen = set()
        for chosen in self._combinations(left_out) if points is None else map(self._chosen_at, points):
            for case in self._cases_of(chosen):
                if (identity := tuple(case.attributes.values())) in seen:
                    continue
                if not self._is_excluded(case):
                    seen.add(identity)
                    yield case
                else:
                    left_out.by_exclude += 1
                    if left_out.by_exclude <= limits.RUNS:
                        left_out.examples.append(case.attributes)

    def case_at(self, point: Point) -> Case | None:
        """Return the plain case at a point, unless the study drops it or it does not fit."""
        chosen = self._chosen_at(point)
        if not self._is_for_here(chosen) or self._untested(chosen, self.experiment.where) is None:
            return None
        case = next(self._cases_of(chosen))
        return None if case.unfit_reason or self._is_excluded(case) else case

    def spelled_by(self, values: dict[str, Text], tool: str) -> list[Case] | None:
        """Return up to two cases that a file with these values could be of, or None if no row has them."""
        rows = [
            row | values for row in self._rows if all(row.get(n, own) == own for n, own in values.items())
        ]
        if not rows:
            return None
        named = (*(row.get("toolchain") for row in rows), *self._sweep.get("toolchain", ()))
        for toolchain in filter(None, named):
            self._allow(toolchain)
        cases = (case for chosen in self._combinations(LeftOut(), rows) for case in self._cases_of(chosen))
        kept = (case for case in cases if case.attributes["tool"] == tool and not self._is_excluded(case))
        return [*islice(kept, 2)]

    def moved(self, variables: Mapping[str, str], name: str, value: str) -> dict[str, str]:
        """Return the variables of a case that change if this one takes another value."""
        names = {*self.experiment.spelled, *self._sweep, *(each for row in self._rows for each in row)}
        chosen = {each: Text(variables[each]) for each in names.intersection(variables)}
        # A count may be written as a formula.
        chosen |= {each: own[0] for each, own in self._sweep.items() if not own[1:] and not own[0].isdigit()}
        self._allow(Text(variables["toolchain"]))
        values = self._values({**chosen, name: Text(value)})
        try:
            now = {each: str(values[each]) for each in variables}
        except (InputError, ExpressionError):  # a formula fails there, or the study has changed
            return {name: value}
        return {each: new for each, new in now.items() if new != variables[each]} | {name: value}

    def points(self) -> Iterator[Point]:
        """Yield those for which `where` holds."""
        indices = {
            name: {value: index for index, value in enumerate(own)} for name, own in self._sweep.items()
        }
        for number, row in enumerate(self._rows):
            for chosen in self._combinations(LeftOut(), [row]):
                yield number, *(own.get(chosen[name], 0) for name, own in indices.items())

    def size(self) -> int | None:
        """Count the cases that a search may try, unless that would take long."""
        combinations = prod(map(len, self.values))
        if combinations <= _MOST_COUNTED:
            return len({case.key for point in self.points() if (case := self.case_at(point))})
        return None if self.experiment.where or self.experiment.exclude else combinations

    def baseline_of(self, point: Point) -> Point:
        """Return the point that has the baseline's values for the swept variables that it names."""
        wanted, indices = self.experiment.baseline, list(point)
        for axis, (name, values) in enumerate(self._sweep.items(), 1):
            if name in wanted:
                fits = [selects({name: wanted[Text(name)]}, {name: value}) for value in values]
                indices[axis] = fits.index(True) if any(fits) else point[axis]
        return tuple(indices)

    def _allow(self, toolchain: Text) -> None:
        """A run that was made elsewhere may have any toolchain."""
        if toolchain not in self._toolchains:
            first = next(iter(self._toolchains))
            self._toolchains[toolchain], self._declared[toolchain] = Toolchain(), self._declared[first]
            self._defaults[toolchain] = {**self._defaults[first], "toolchain": toolchain}

    def _chosen_at(self, point: Point) -> dict[str, Text]:
        swept = {name: own[index] for (name, own), index in zip(self._sweep.items(), point[1:], strict=True)}
        return swept | self._rows[point[0]]

    def _is_for_here(self, chosen: Mapping[str, Text | None]) -> bool:
        """A sweep may name the toolchains of the study's other machines."""
        return chosen.get("toolchain") in (None, *self._toolchains)

    def _is_excluded(self, case: Case) -> bool:
        return any(selects(selector, case.attributes) for selector in self.experiment.exclude if selector)

    def _combinations(
        self, left_out: LeftOut, rows: Sequence[dict[str, Text]] = ()
    ) -> Iterator[dict[str, Text]]:
        """Yield those for which `where` holds. A condition is tried as soon as its variables are chosen."""

        def completed(
            chosen: dict[str, Text | None], conditions: Sequence[Text]
        ) -> Iterator[dict[str, Text]]:
            still_open = [name for name, value in chosen.items() if value is None]
            if conditions and "toolchain" not in still_open:
                if (remaining := self._untested(chosen, conditions)) is None:
                    left_out.by_where += prod(len(sweep[name]) for name in still_open)
                    return
                conditions = remaining
            if not still_open:
                yield {name: value for name, value in chosen.items() if value is not None}
                return
            for value in sweep[still_open[0]]:
                if self._is_for_here(further := {**chosen, still_open[0]: value}):
                    yield from completed(further, conditions)

        sweep = self._sweep
        fixed = {name: values[0] if len(values) == 1 else None for name, values in sweep.items()}
        for row in rows or self._rows:
            chosen = fixed | row
            if self._is_for_here(chosen):
                yield from completed(chosen, self.experiment.where)

    def _cases_of(self, chosen: Mapping[str, Text]) -> Iterator[Case]:
        """Yield a combination's plain case, and one for each tool that applies."""
        values, experiment = self._values(chosen), self.experiment
        toolchain = Text(values["toolchain"])
        extra = tuple(name for name in self._undeclared if values.is_given(name))
        names = ("toolchain", *self._declared[toolchain], *extra, *COUNTS)
        variables = {str(name): str(values[name]) for name in names}
        if values.is_given(PER_NODE):
            variables[PER_NODE] = str(ceil(values.count("ranks") / values.count("nodes")))
        bind = self._binding(values, chosen)
        if values.is_given(BIND):
            variables[BIND] = bind
        unfit = values.unfit_reason()
        for use, of_tool in self._uses:
            own = {
                str(name): str(values[name] if values.is_given(name) else value)
                for name, value in of_tool.items()
                if name not in variables
            }
            attributes = {**self._shared, "tool": use.tool.name if use else PLAIN, **variables, **own}
            if use is None or selects(use.when, attributes):
                yield Case(
                    self.application,
                    self._toolchains[toolchain],
                    variables,
                    use,
                    own,
                    attributes,
                    unfit,
                    bind,
                    extra,
                    warmup=0 if use else experiment.warmup,
                    concurrent=experiment.concurrent and not self._machine.scheduler,
                    commit_variable=experiment.commit_variable,
                )

    def _values(self, chosen: Mapping[str, Text | None]) -> Values:
        toolchain = chosen.get("toolchain") or next(iter(self._toolchains))
        return Values(self._machine, chosen, self._formulas, self._defaults[toolchain])

    def _untested(
        self, chosen: Mapping[str, Text | None], conditions: Sequence[Text]
    ) -> Sequence[Text] | None:
        """Return the conditions that need more variables, or None if one fails. They are tried in order."""
        values = self._values(chosen)
        for index, condition in enumerate(conditions):
            try:
                if not values.holds(condition):
                    return None
            except NotChosenYet:
                return conditions[index:]
        return ()

    def _binding(self, values: Values, chosen: Mapping[str, Text]) -> str:
        if (value := values[BIND]).lower() not in BINDINGS:
            where = (chosen[BIND] if BIND in chosen else self._formulas[BIND]).where
            raise InputError(f'bind cannot be "{value}". {suggestion(value, BINDINGS)}', where)
        return value.lower()
