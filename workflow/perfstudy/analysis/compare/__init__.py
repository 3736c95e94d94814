"""Is B worse than A? One comparison serves baselines, machines and every command that asks this."""

from perfstudy.analysis.compare.change import Change, Verdict
from perfstudy.analysis.compare.comparison import Comparison, compare

__all__ = ["Change", "Comparison", "Verdict", "compare"]
