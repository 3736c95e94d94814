"""Configure, build, run, profile and report a performance study with one command."""

__version__ = "0.1.0"
