"""One conclusion, and where its evidence is."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Protocol

from perfstudy.labels import Labels


class Topic(Enum):
    """A heading, a tone and the report's section with the evidence. The most important come first."""

    MIXED = "Mixed conditions", "caution", "provenance"
    UNFINISHED = "Unfinished", "caution", "cases"
    FAILURE = "Failure", "bad", "cases"
    UNREAD_FILES = "Files not read", "bad", "cases"
    CAUSE = "Cause", "caution", "diagnosis"
    NO_CAUSE = "No cause", "plain", "diagnosis"
    BUILD = "Build", "caution", "diagnosis"
    REGRESSION = "Worse than the baseline", "bad", "baselines"
    REFERENCE_MISSED = "Reference missed", "bad", "references"
    STEP_WORSE = "Step for the worse", "bad", "trends"
    STEP_BETTER = "Step for the better", "good", "trends"
    SEARCH = "Search", "good", "search"
    PLACEMENT = "Shared cores or GPUs", "caution", "placement"
    NODES = "Unlike nodes", "caution", "cases"
    SHORT_SERIES = "Short series", "caution", "figures"
    OUTLIERS = "Outliers", "caution", "figures"
    SERIES = "Series", "plain", "figures"
    BEST = "Best", "good", "ranking"
    FAST_BUT_WRONG = "Fast but wrong", "caution", "ranking"
    WORKING = "What works", "good", "cases"
    EXPECTED_FAILURE = "Known failure", "plain", "cases"
    NO_WINNER = "No clear winner", "plain", "ranking"
    OTHER_METRIC = "Another metric", "plain", "metrics"
    RESULT = "Result", "plain", "ranking"
    UNEXPECTED_PASS = "Unexpected pass", "caution", "cases"
    REFERENCE_MET = "Reference met", "good", "references"
    BASELINE = "Against the baseline", "plain", "baselines"
    MACHINES = "Machines", "plain", "machines"
    SCALING_FALLS = "Scaling falls off", "caution", "scaling"
    SCALING = "Scaling", "plain", "scaling"
    PREDICTION = "Prediction", "plain", "predictions"
    NO_PREDICTION = "No prediction", "caution", "cases"
    VARIABLES = "What matters", "plain", "variables"
    GOAL_MISSED = "Goal missed", "caution", "ranking"
    NOISE = "Noise", "caution", "noise"
    CONCURRENT = "Shared machine", "caution", "provenance"
    HOTSPOT = "Hotspot", "plain", "hotspots"
    THIN_PROFILE = "Few samples", "caution", "profiles"
    IDLE_THREADS = "Idle threads", "caution", "usage"
    MEMORY = "Memory", "caution", "usage"
    ENERGY = "Energy", "plain", "usage"
    ROOFLINE = "Roofline", "plain", "roofline"
    MPI = "MPI", "plain", "mpi"
    OVERHEAD = "Tool overhead", "caution", "overhead"
    LEFT_OUT = "Left out", "caution", "profiles"
    NO_ROOFLINE = "No roofline", "plain", "provenance"
    SKIPPED = "Skipped", "plain", "cases"
    WARNING = "Warning", "caution", "provenance"

    def __init__(self, heading: str, tone: str, section: str) -> None:
        self.heading, self.tone, self.section = heading, tone, section
        self.slug = self.name.lower().replace("_", "-")


class Subject(Protocol):
    """A case, its runs under one tool, or its trend."""

    @property
    def values(self) -> Mapping[str, str]: ...
    @property
    def label(self) -> str: ...


@dataclass(frozen=True)
class Finding:
    """It holds no sentence. report/wording.py makes one from its topic, its cases and its facts."""

    topic: Topic
    cases: Sequence[Subject]  # that it is about, the most telling first
    facts: Mapping[str, object]  # its numbers, and whatever else its sentence names
    evidence: Sequence[object] = ()  # the rankings, changes or the like that `reproduce` tests again
    kind: str = ""  # which sentence says it, if its topic has several
    weight: float = 0  # within its topic, a heavier one comes first
    cause: str | None = None  # why the program is slow, if the finding shows that
    labels: Labels = field(default_factory=Labels, compare=False)  # those of its report
