"""What the user asks for, on the command line or in Snakemake's configuration."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from perfstudy.spec.errors import InputError, Where, suggestion
from perfstudy.spec.load import Study
from perfstudy.spec.tree import listed

_CONFIG_KEYS = ("study", "machine", "results", "set", "only")


@dataclass(frozen=True)
class Request:
    study: str
    machines: Sequence[str] = ()
    results: Path = Path("results")
    settings: Sequence[str] = ()
    only: Sequence[str] = ()
    builds_only: bool = False
    rerun: Sequence[str] = ()  # statuses, or "all"

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> "Request":
        for key in config:
            if key not in _CONFIG_KEYS:
                message = f'"{key}" is not a known key. {suggestion(key, _CONFIG_KEYS)}'
                raise InputError(message, Where(option="--config"))
        machines, settings, only = (
            [str(entry) for entry in listed(config.get(key))] for key in ("machine", "set", "only")
        )
        return cls(str(config["study"]), machines, Path(str(config["results"])), settings, only)

    @property
    def results_folder(self) -> Path:
        return self.results.expanduser().resolve()

    def machines_here(self, study: Study) -> list[str]:
        """Those that can be run or checked from this host."""
        if machines := [*dict.fromkeys(self.machines)] or study.here():
            return machines
        raise InputError(
            f"{study.name} is meant for {' or '.join(study.machines)}, which this host is not. "
            f"See its plan with `perfstudy plan {self.study}`, or choose a machine with --machine."
        )

    def machines_anywhere(self, study: Study) -> list[str]:
        """Those that are meant, whether or not this host is one of them."""
        return [*dict.fromkeys(self.machines)] or study.here() or list(study.machines)
