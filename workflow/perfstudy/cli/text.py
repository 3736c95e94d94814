"""Questions and options as a terminal shows them."""

import shlex
from collections.abc import Sequence


def confirmed(question: str) -> bool:
    try:
        return input(f"{question} [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        print("\nThere is nobody to ask. Pass --yes.")
        return False


def as_options(settings: Sequence[str]) -> str:
    return shlex.join(word for text in settings for word in ("--set", text))
