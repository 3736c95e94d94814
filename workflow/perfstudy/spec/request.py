"""What the user asks for, on the command line or in Snakemake's configuration."""

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from typing import Any, get_args

from perfstudy.spec.cores import is_linux
from perfstudy.spec.errors import InputError, Where, shown, suggestion
from perfstudy.spec.judging import Status
from perfstudy.spec.load import Study
from perfstudy.spec.tree import listed

_CONFIG_KEYS = ("study", "results", "machine", "set", "only", "rerun")


@dataclass(frozen=True)
class Request:
    study: str
    machines: Sequence[str] = ()
    results: Path = Path("results")
    settings: Sequence[str] = ()
    only: Sequence[str] = ()
    rerun: Sequence[str] = ()  # statuses, "stale" or "all"
    builds_only: bool = False
    refetch: bool = field(default=False, repr=False)

    def __post_init__(self) -> None:
        for text in (*self.settings, *self.only):
            if re.search("[\ud800-\udfff]", text):
                raise InputError(f"{text!r} is not valid UTF-8. Type it again.")
        known = [*get_args(Status), "stale", "all"]
        for status in self.rerun:
            if status not in known:
                message = f'"{status}" is not a status. {suggestion(status, known)}'
                raise InputError(message, Where(option="--rerun"))

    @classmethod
    def from_config(cls, config: Mapping[str, Any], shared: bool) -> "Request":
        """`shared` says that the keys of an importing workflow may be among ours."""
        for key in set(config).difference(_CONFIG_KEYS):
            if not shared or get_close_matches(key, _CONFIG_KEYS, cutoff=0.8):
                message = f'"{key}" is not a known key. {suggestion(key, _CONFIG_KEYS)}'
                raise InputError(message, Where(option="--config"))
        if not config.get("study"):
            raise InputError('the configuration lacks "study". Name the study to run.')
        machines, settings, only, rerun = ([*map(str, listed(config.get(key)))] for key in _CONFIG_KEYS[2:])
        results = Path(str(config.get("results", "results"))).expanduser()
        return cls(str(config["study"]), machines, results, settings, only, rerun)

    @cached_property
    def results_folder(self) -> Path:
        return Path(os.path.expanduser(self.results)).resolve()  # noqa: PTH111 - it never raises

    @property
    def as_typed(self) -> str:
        """The arguments by which `status` or `cancel` finds the same study and results."""
        results = shown(self.results_folder)
        return shlex.join([self.study] if results == "results" else [self.study, "--results", results])

    def machines_here(self, study: Study) -> list[str]:
        """Return the machines that can be run or checked from this host."""
        machines = [*dict.fromkeys(self.machines)] or study.here() or study.reachable()
        if machine := next(filter(study.ssh_to, machines), None):
            raise InputError(
                f"{machine} is reached through ssh, and this works only on the machine itself. "
                "Log in there for it. If you have, add this host's name to the machine, as `hostname`."
            )
        if machines:
            return machines
        raise InputError(
            f"{study.name} is meant for {' or '.join(study.machines)}, which this host is not. "
            f"See its plan with `perfstudy plan {self.study}`, or choose a machine with --machine."
        )

    def machines_anywhere(self, study: Study) -> list[str]:
        """Return the machines that are meant, even if this host is none of them."""
        return [*dict.fromkeys(self.machines)] or study.here() or list(study.machines)

    def split(self, study: Study) -> tuple[list[str], list[str]]:
        """Return the machines that are meant: those of this host, and those that ssh leads to.

        A laptop that cannot run steps leaves out its own, unless it has no other.
        """
        machines = [*dict.fromkeys(self.machines)] or [*study.here(), *study.reachable()]
        remote = [*filter(study.ssh_to, machines)]
        local = [machine for machine in machines if machine not in remote]
        if remote and not self.machines and not is_linux():
            return [], remote
        return local, remote
