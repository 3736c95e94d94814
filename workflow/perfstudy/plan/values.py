"""The variables of one combination. Derived values and counts are computed when they are asked for."""

from collections.abc import Mapping
from math import ceil

from perfstudy.formatting import assignments
from perfstudy.spec import expressions, limits
from perfstudy.spec.errors import InputError
from perfstudy.spec.expressions import OF_THE_NODE, ExpressionError, Value, as_text, typed
from perfstudy.spec.fields import in_range
from perfstudy.spec.machine import Machine
from perfstudy.spec.names import PER_NODE, SETTABLE_COUNTS
from perfstudy.spec.tree import Text

DEFAULT_COUNTS = {"ranks": 1, "threads": 1, "gpus": 0}
_WHOLE = "Write a whole number, or arithmetic on whole numbers such as 4 * nodes"


class NotChosenYet(Exception):
    """An expression needs a variable that a partial combination lacks."""


class Values:
    def __init__(
        self,
        machine: Machine,
        chosen: Mapping[str, Text | None],
        formulas: Mapping[str, Text],
        defaults: Mapping[str, str],
    ) -> None:
        """A variable that is chosen as None is still open. `defaults` has all other names."""
        self._machine, self._chosen, self._formulas, self._defaults = machine, chosen, formulas, defaults
        self._known: dict[str, str] = {}
        self._asked: list[str] = []

    def __getitem__(self, name: str) -> str:
        if name not in self._known:
            if name in self._asked:
                route = [*self._asked[self._asked.index(name) :], name]
                where = next(filter(None, map(self._given, route))).where
                raise InputError(f"these form a cycle: {' -> '.join(route)}. Give one a number.", where)
            if len(self._asked) > 2 * limits.DEPTH:
                problem = f"{self._asked[0]} is derived in over {2 * limits.DEPTH} steps. Merge some."
                raise InputError(problem, next(filter(None, map(self._given, self._asked))).where)
            self._asked.append(name)
            try:
                self._known[name] = self._compute(name)
            finally:
                self._asked.pop()
        return self._known[name]

    def count(self, name: str) -> int:
        return int(self[name])

    def is_given(self, name: str) -> bool:
        return name in self._chosen or name in self._formulas

    def holds(self, condition: Text) -> bool:
        value = self._evaluate("where", condition)
        if isinstance(value, str) and typed(value) not in (True, False):
            raise InputError(
                f'where cannot be "{condition}": it is text. Compare it with ==.', condition.where
            )
        return bool(value)

    def seconds(self, name: str, text: Text) -> float:
        """Compute a time limit."""
        value = typed(as_text(self._evaluate(name, text)))
        if isinstance(value, str):
            raise self._refusal(name, text, f"{value} is no number of seconds. Leave out the unit")
        try:
            return round(in_range(float(value)), 2)
        except ValueError as error:
            raise self._refusal(name, text, f"{value} {error}") from None

    def _given(self, name: str) -> Text | None:
        if name in self._chosen and self._chosen[name] is None:
            raise NotChosenYet
        return self._chosen.get(name, self._formulas.get(name))

    def _compute(self, name: str) -> str:
        text = self._given(name)
        if name in SETTABLE_COUNTS:
            return str(self._usual_count(name) if text is None else self._count(name, text))
        if text is not None:
            return text if name in self._chosen else as_text(self._evaluate(name, text))
        if name in self._defaults:
            return self._defaults[name]
        if name in OF_THE_NODE:
            raise ExpressionError(f"{self._machine.name} does not state {name}. Add it to the machine's file")
        raise expressions.unknown(name, [*self._chosen, *self._formulas, *self._defaults, *SETTABLE_COUNTS])

    def _evaluate(self, name: str, text: Text) -> Value:
        try:
            expression = expressions.parse(text)
        except ExpressionError as error:
            raise InputError(f'{name} cannot be "{text}": {error}. {_WHOLE}.', text.where) from None
        try:
            return expression.evaluate(lambda other: typed(self[other]))
        except ExpressionError as error:
            raise self._refusal(name, text, str(error)) from None

    def _refusal(self, name: str, text: Text, problem: str) -> InputError:
        used = {other: self._known[other] for other in expressions.names_in(text) if other in self._known}
        values = f" with {assignments(used)}" if used else ""
        return InputError(f'{name} cannot be "{text}"{values}: {problem}.', text.where)

    def _count(self, name: str, text: Text) -> int:
        number = text if text.isascii() and text.isdigit() else as_text(self._evaluate(name, text))
        if not isinstance(value := typed(number), int | float) or value != int(value):
            fix = "To round down, write // for /" if "/" in text.replace("//", "") else _WHOLE
            raise self._refusal(name, text, f"{number} is not a whole number. {fix}")
        if not (least := DEFAULT_COUNTS.get(name, 1)) <= value <= limits.COUNT:
            raise self._refusal(name, text, f"{number} is out of range. Give {least} to {limits.COUNT:,}")
        return int(value)

    def _usual_count(self, name: str) -> int:
        node, count = self._machine.node, self.count
        if name == PER_NODE:
            return ceil(count("ranks") / count("nodes"))
        if name == "ranks" and self.is_given(PER_NODE):
            return count(PER_NODE) * count("nodes")
        if name != "nodes":
            return DEFAULT_COUNTS[name]
        if self.is_given(PER_NODE):
            return ceil(count("ranks") / count(PER_NODE)) if self.is_given("ranks") else 1
        ranks, threads, gpus = map(count, DEFAULT_COUNTS)
        if self._machine.scheduler is None:
            return 1
        for_ranks = ceil(ranks / max(1, node.cores // threads)) if node.cores else 1
        return max(for_ranks, ceil(gpus / node.gpus) if node.gpus else 1)

    def unfit_reason(self) -> str:
        """Say why the case does not fit the machine's nodes. Return "" if it fits."""
        name, node, count = self._machine.name, self._machine.node, self.count
        ranks, nodes = count("ranks"), count("nodes")
        per_node, gpus = ceil(ranks / nodes), ceil(count("gpus") / nodes)
        if node.cores and (cores := per_node * count("threads")) > node.cores:
            return f"too large: it needs {cores} cores on a node, and {name} has {node.cores}"
        if node.gpus is not None and gpus > node.gpus:
            return f"too large: it needs {gpus} GPUs on a node, and {name} has {node.gpus}"
        if nodes > ranks:
            return f"it has {ranks} ranks for {nodes} nodes, so some would stay empty"
        if self.is_given("nodes") and per_node != count(PER_NODE):
            return (
                f"its {ranks} ranks on {nodes} nodes are {per_node} on each, not {PER_NODE}={self[PER_NODE]}"
            )
        return ""
