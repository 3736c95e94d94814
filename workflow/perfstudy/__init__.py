"""Configure, build, run, profile and report a performance study with one command."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pandas import DataFrame

__version__ = "0.3.0"
__all__ = ["__version__", "load", "snakefile"]


def load(path: str | PathLike[str]) -> "dict[str, DataFrame]":
    """Return the tables in a study's output folder, by name. docs/results.md lists them."""
    from perfstudy.report import sheets  # pandas is slow to import, and most commands never need it

    return sheets.read_all(path)


def snakefile() -> Path:
    """Return the path of the workflow, for Snakemake's `module` or `--snakefile`."""
    from perfstudy.spec.lookup import bundled

    return bundled() / "Snakefile"
