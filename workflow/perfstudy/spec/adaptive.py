"""The keys by which a study decides for itself what to run next."""

import math
from typing import Annotated, Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from perfstudy.spec.fields import Model, matching, mistake
from perfstudy.spec.tree import Text

WINNER = "winner"
_GROWTH = 1.7


def looks(first: int, most: int) -> list[int]:
    """Return the numbers of repeats after which the results are looked at."""
    counts = [min(first, most)]
    while counts[-1] < most:
        following = math.ceil(_GROWTH * counts[-1])
        counts.append(most if following > 0.85 * most else following)
    return counts


class Repeats(Model):
    min: PositiveInt = 3
    max: Annotated[int, Field(ge=3)] = 50
    until: Annotated[
        Text,
        matching(
            r"(?i:winner)|(?=.*[1-9])(\d+\.?\d*|\.\d+) ?%",
            "is no goal. Write a percentage such as 2%, or winner",
        ),
    ]
    """A percentage within which each median is to be known, or `winner`."""

    @property
    def precision(self) -> float | None:
        return None if self.until.lower() == WINNER else float(self.until[:-1]) / 100

    @property
    def looks(self) -> list[int]:
        return looks(self.min, self.max)

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.min > self.max:
            raise mistake(f"min is above max, which is {self.max}. Raise max.")
        return self


class Search(Model):
    budget: PositiveInt = 100
    """The most cases to try."""
    wave: PositiveInt = 10
    """The cases of one round."""
    seed: NonNegativeInt = 1
