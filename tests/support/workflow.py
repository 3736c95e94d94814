"""Plain `snakemake`, as a user of a checkout starts it."""

from support import ROOT
from support.project import BIN


def snakemake(project, *arguments, profile="local", config=(), code=0):
    """Run the project's s.yaml. Targets come first among the arguments."""
    options = ["--snakefile", ROOT / "Snakefile", "--profile", ROOT / "profiles" / profile]
    return project.call([BIN / "snakemake", *arguments, *options, "--config", "study=s.yaml", *config], code)
