"""The one language of `derived`, `where`, counts and a metric's `expr`. docs/files.md describes it."""

import ast
import math
import operator
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Annotated, Any

from pydantic import AfterValidator
from simpleeval import DEFAULT_OPERATORS, SimpleEval

from perfstudy.spec import limits
from perfstudy.spec.errors import suggestion
from perfstudy.spec.tree import Text

Value = bool | int | float | str
OF_THE_NODE = ("node.cores", "node.gpus")
_TRUTHS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_LARGEST = 1e300


class ExpressionError(ValueError):
    """The message gives the cause and the fix. The caller adds the place."""


class _AsTyped:
    """A variable's value that still equals its text, so that `version == '1.10'` holds."""

    text: str

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return repr(self.text) if isinstance(self, str) else self.text

    def __format__(self, form: str) -> str:
        """Padding keeps the text. Only a number format, such as .2f or 05, writes the number anew."""
        padding = re.fullmatch(r"(?P<align>.?[<>^])?([1-9]\d*)?(?P<as_text>s)?", form, re.DOTALL)
        if not padding:
            return super().__format__(form)
        has_side = padding["align"] or padding["as_text"] or isinstance(self, str)
        return format(self.text, form if has_side else f">{form}")

    def __eq__(self, other: object) -> bool:
        if isinstance(other, bool) and self.text.lower() in _TRUTHS:
            return bool(self) == other
        return self.text == str(other) if isinstance(other, str) else super().__eq__(other) is True

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return super().__hash__()


class _Int(_AsTyped, int):
    pass


class _Float(_AsTyped, float):
    pass


class _Word(_AsTyped, str):
    def __bool__(self) -> bool:
        return _TRUTHS.get(self.text.lower(), bool(self.text))


@lru_cache(maxsize=1 << 16)
def typed(text: str) -> Value:
    """Return a variable's value as a number, if it is one."""
    value: _Int | _Float | _Word
    if re.fullmatch(r"[-+]?[0-9]{1,300}", text):
        value = _Int(text)
    elif re.fullmatch(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,2})?", text):
        value = _Float(text)
    else:
        value = _Word(text)
    value.text = str(text)
    return value


def as_text(value: Value) -> str:
    """Write a result as a variable's value. A whole number has no point."""
    if isinstance(value, bool):
        return str(value).lower()
    if type(value) is float:
        rounded = _without_noise(value)
        return str(int(rounded)) if rounded.is_integer() and abs(rounded) < 1e18 else f"{value:.15g}"
    return str(value)


def _without_noise(value: float) -> float:
    """Round off the error of a computed number's last digit, so that 0.1 * 30 is 3."""
    return float(f"{value:.15g}") if type(value) is float else value


def _numeric(function: Callable[..., Any]) -> Callable[..., Any]:
    def checked(*operands: Any) -> Any:
        for operand in operands:
            if not isinstance(operand, int | float):
                raise ExpressionError(f'"{operand}" is not a number. Give a number, or compare it with ==')
        if not abs(result := function(*operands)) < _LARGEST:
            raise OverflowError
        return result

    return checked


def _power(base: float, exponent: float) -> Any:
    math.pow(base, exponent)  # it raises at once where whole numbers would grow for hours
    return base**exponent


def _rounded(value: float, digits: int | None = None) -> float:
    return round(value) if digits is None else round(value, max(-300, digits))  # fewer would take hours


def _cube_root(value: float) -> float:
    root = math.cbrt(value)
    return round(root) if round(root) ** 3 == value else root


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "min": lambda *values: min(values),
    "max": lambda *values: max(values),
    "abs": abs,
    "round": _rounded,
    "floor": lambda value: math.floor(_without_noise(value)),
    "ceil": lambda value: math.ceil(_without_noise(value)),
    "sqrt": math.sqrt,
    "cbrt": _cube_root,
    "log2": math.log2,
}
_ARITHMETIC: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: _power,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_OPERATORS: dict[type, Any] = {
    **{kind: DEFAULT_OPERATORS[kind] for kind in (ast.Eq, ast.NotEq, ast.In, ast.NotIn, ast.Not)},
    **{kind: _numeric(function) for kind, function in _ARITHMETIC.items()},
}
_CALLABLE = {name: _numeric(function) for name, function in FUNCTIONS.items()}
_CALLABLE["tuple"] = lambda *items: items
_SYNTAX = (ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.And, ast.Or, ast.Compare, ast.IfExp, ast.Load, *_OPERATORS)
_LANGUAGE = f"Write arithmetic, comparisons, and, or, not, `a if c else b` and {', '.join(FUNCTIONS)}"


class _Reader(ast.NodeTransformer):
    """Collects the names, and refuses what the language lacks."""

    def __init__(self) -> None:
        self.names: dict[str, None] = {}

    def visit(self, node: ast.AST) -> Any:
        match node:
            case ast.Name("true" | "false" as word):
                return ast.Constant(word == "true")
            case ast.Name() | ast.Attribute(ast.Name("node")):
                self.names[name := ast.unparse(node)] = None
                return ast.Name(name)
            case ast.Constant(int() | float() | str()):
                return node
            case ast.Call(ast.Name(name), arguments, []):
                if name not in FUNCTIONS:
                    raise ExpressionError(f'"{name}" is not a function. {suggestion(name, FUNCTIONS)[:-1]}')
                node.args = [*map(self.visit, arguments)]
                return node
            case ast.Compare(left, [ast.In() | ast.NotIn()], [ast.Tuple(items) | ast.List(items)]):
                listed = ast.Call(ast.Name("tuple"), [*map(self.visit, items)], [])
                return ast.Compare(self.visit(left), node.ops, [listed])
        if not isinstance(node, _SYNTAX):
            fix = "For a power, write **" if isinstance(node, ast.BitXor) else _LANGUAGE
            raise ExpressionError(f"it is not in the language of expressions. {fix}")
        return self.generic_visit(node)


@dataclass(frozen=True)
class Expression:
    tree: ast.expr
    names: tuple[str, ...]

    def evaluate(self, value_of: Callable[[str], Value]) -> Value:
        evaluator = SimpleEval(_OPERATORS, _CALLABLE, lambda node: value_of(node.id))
        try:
            result: Value = evaluator.eval("", self.tree)
        except ZeroDivisionError:
            raise ExpressionError("it divides by zero. Guard it with `a if c else b`") from None
        except OverflowError:
            raise ExpressionError("it grows out of range. Give smaller numbers") from None
        except ExpressionError:
            raise
        except (TypeError, ValueError) as error:
            raise ExpressionError(f"it cannot be computed ({error}). Check each function's values") from None
        return result


@cache
def parse(text: str) -> Expression:
    if len(text) > limits.EXPRESSION_LENGTH:
        raise ExpressionError(f"it has over {limits.EXPRESSION_LENGTH} characters. Split it with `derived`")
    # `$size` is what people know from the commands.
    plain = re.sub(r"""('[^']*'|"[^"]*")|\$\{([\w.]+)\}|\$""", lambda m: m[1] or m[2] or "", text)
    try:
        tree = (reader := _Reader()).visit(ast.parse(" ".join(plain.splitlines()).strip(), mode="eval").body)
    except (SyntaxError, RecursionError, MemoryError):
        raise ExpressionError(f"it cannot be parsed. {_LANGUAGE}") from None
    return Expression(tree, tuple(reader.names))


def names_in(text: str) -> tuple[str, ...]:
    """Return the names in a text that may be no expression at all."""
    try:
        return parse(text).names
    except ExpressionError:
        return ()


def unknown(name: str, known: Iterable[str], what: str = "a variable") -> ExpressionError:
    names = sorted({*known, *OF_THE_NODE})
    nearest = hint if (hint := suggestion(name, names)).startswith("Did") else "Put text in quotes."
    return ExpressionError(f'"{name}" is not {what}. {nearest} The names are {", ".join(names)}')


def _parsable(text: Text) -> Text:
    try:
        parse(text)
    except ExpressionError as error:
        raise ValueError(f"is not an expression: {error}") from None
    return text


Formula = Annotated[Text, AfterValidator(_parsable)]
