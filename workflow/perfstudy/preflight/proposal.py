"""Searching the installed versions for a module list that loads cleanly."""

import re
from collections.abc import Callable
from dataclasses import replace

from perfstudy.plan.steps import Layer
from perfstudy.preflight.conflicts import version_key
from perfstudy.preflight.trial import Answer, Trial, put
from perfstudy.scripts.writer import ScriptContext
from perfstudy.spec.environment import module_commands
from perfstudy.spec.shell import expanded

_LOADS = 24  # the most sets that one search tries


def proposal(
    trial: Trial, answer: Answer, context: ScriptContext, offenders: Callable[[list[str]], list[str]]
) -> str:
    """A sentence with the list, or nothing. `offenders` gives the loaded modules that a conflict forbids."""
    layers = tuple(replace(layer, modules=_one_each(layer, trial)) for layer in trial.layers)
    search = _Search(Trial(layers, trial.variables), context, offenders)
    found = search.mended(layers, answer)
    if found is None:
        return ""
    before, after = ([entry for layer in each for entry in layer.modules] for each in (layers, found))
    changes = ", ".join(
        f"{_subject(new)} for {_subject(old)}" for old, new in zip(before, after, strict=True) if old != new
    )
    return f"Take {changes}; this list loads cleanly: [{', '.join(after)}]"


def _one_each(layer: Layer, trial: Trial) -> tuple[str, ...]:
    commands = (
        command for entry in layer.modules for command in module_commands(expanded(entry, trial.variables))
    )
    return tuple(" ".join(command).removeprefix("load ") for command in commands)


def _subject(entry: str) -> str:
    return entry.split()[-1]


class _Search:
    def __init__(
        self, trial: Trial, context: ScriptContext, offenders: Callable[[list[str]], list[str]]
    ) -> None:
        self._trial, self._context, self._offenders = trial, context, offenders
        self._tried: set[tuple[tuple[str, ...], ...]] = set()

    def mended(self, layers: tuple[Layer, ...], answer: Answer) -> tuple[Layer, ...] | None:
        """Change one suspect at a time. Where that gets further and meets another fault, mend that too."""
        suspects = self._suspects(answer)
        if not suspects:
            return None
        names = list(dict.fromkeys(suspect.rpartition("/")[0] or suspect for suspect in suspects))
        available = self._load(layers, names).logs.get("available", "")
        for suspect in suspects:
            for version in _other_versions(suspect, available):
                changed = tuple(
                    replace(layer, modules=_exchanged(layer.modules, suspect, version)) for layer in layers
                )
                identity = tuple(layer.modules for layer in changed)
                if identity in self._tried or len(self._tried) >= _LOADS:
                    continue
                self._tried.add(identity)
                result = self._load(changed)
                if result.record.ending == "ok" and not self._offenders(result.record.modules):
                    return changed
                if _progress(result) > _progress(answer) and (found := self.mended(changed, result)):
                    return found
        return None

    def _suspects(self, answer: Answer) -> list[str]:
        if answer.record.ending != "ok":
            return list(dict.fromkeys(answer.record["module_suspects"].split()))
        origins = (answer.record[f"brought.{module}"] for module in self._offenders(answer.record.modules))
        return [origin for origin in origins if origin]

    def _load(self, layers: tuple[Layer, ...], listing: list[str] | None = None) -> Answer:
        return put(
            replace(self._trial, layers=layers), self._context, can_launch=False, listing=listing or ()
        )


def _progress(answer: Answer) -> float:
    return float("inf") if answer.record.ending == "ok" else answer.record.number("module_commands") or 0


def _exchanged(entries: tuple[str, ...], old: str, new: str) -> tuple[str, ...]:
    return tuple(
        entry.removesuffix(old) + new if _subject(entry) == old and not entry.startswith("unload ") else entry
        for entry in entries
    )


def _other_versions(module: str, available: str) -> list[str]:
    """The nearest newer ones first, then the nearest older."""
    name = module.rpartition("/")[0] or module
    found = set(re.findall(rf"^{re.escape(name)}/[^\s(<:]+", available, re.MULTILINE)) - {module}
    own = version_key(module)
    ordered = sorted(found, key=version_key)
    return [other for other in ordered if version_key(other) > own] + [
        other for other in reversed(ordered) if version_key(other) <= own
    ]
