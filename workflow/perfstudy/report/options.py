"""What the user asks of a report beyond the usual."""

from dataclasses import dataclass, field

from perfstudy.spec.fields import Selector


@dataclass(frozen=True)
class Options:
    only: Selector = field(default_factory=dict)  # narrows the page and the figures, but no table
    figures: tuple[str, ...] = ()  # formats
    latex: bool = False


USUAL = Options()
