"""What the search of a flame graph reads: every stack with its whole names, drawn or not."""

import json
from collections.abc import Mapping

from perfstudy.grouping import summed
from perfstudy.report import markup
from perfstudy.report.flame import Flame

_MOST_STACKS, _MOST_FUNCTIONS = 16_000, 64_000


def packed(flame: Flame, stacks: Mapping[str, float], room: int) -> str:
    """Return compressed JSON of about `room` letters at most, which profiles.js unpacks."""
    most_stacks, most_functions = _MOST_STACKS, _MOST_FUNCTIONS
    while True:
        text = json.dumps(_index(flame, stacks, most_stacks, most_functions), separators=(",", ":"))
        letters = markup.packed(text.encode())
        if len(letters) <= room or not most_stacks:
            return letters
        most_stacks = min(most_stacks, len(stacks)) // 4
        most_functions //= 4


def _index(flame: Flame, stacks: Mapping[str, float], most_stacks: int, most_functions: int) -> object:
    """The longest stacks stay whole. Of the others, each function keeps the sum of those that it is in."""
    whole = set(sorted(stacks, key=lambda stack: -stacks[stack])[:most_stacks])
    numbers: dict[str, int] = {}

    def number_of(function: str) -> int:
        return numbers.setdefault(function, len(numbers))

    def functions_in(stack: str) -> list[str]:
        return [*dict.fromkeys(stack.split(";"))]

    frames = [None if frame.function is None else number_of(frame.function) for frame in flame.frames]
    rows = [
        [index, _rounded(stacks[stack]), *map(number_of, functions_in(stack))]
        for index, frame in enumerate(flame.frames)
        for stack in sorted(whole.intersection(frame.stacks))
    ]
    short = [stack for stack in stacks if stack not in whole]
    sums = summed((function, stacks[stack]) for stack in short for function in functions_in(stack))
    for function in sorted(sums, key=lambda function: -sums[function])[:most_functions]:
        number_of(function)
    return {
        "functions": [*numbers],
        "functionsLeftOut": len(sums.keys() - numbers.keys()),
        "frames": frames,
        "stacks": rows,
        "shortSeconds": sum(stacks[stack] for stack in short),
        "shortByFunction": [_rounded(sums.get(function, 0)) for function in numbers],
    }


def _rounded(seconds: float) -> float:
    return float(f"{seconds:.5g}")
