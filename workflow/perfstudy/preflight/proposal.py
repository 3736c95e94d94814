"""Searches the installed versions for a module list that loads cleanly."""

from collections.abc import Sequence
from dataclasses import replace

from perfstudy.preflight.trial import Trial, TrialResult
from perfstudy.scripts.writer import ScriptContext
from perfstudy.spec.environment import module_commands
from perfstudy.spec.shell import expanded

_MOST_TRIES = 24
_Lists = tuple[tuple[str, ...], ...]  # the module entries of each layer, one module to an entry


def proposal(trial: Trial, result: TrialResult, context: ScriptContext, forbidden: Sequence[str]) -> str:
    """Return advice to append to an error, or "". No module of the new list fits a `forbidden` rule."""
    tried: set[_Lists] = set()

    def load(lists: _Lists, versions_of: Sequence[str] = ()) -> TrialResult:
        layers = tuple(replace(layer, modules=new) for layer, new in zip(trial.layers, lists, strict=True))
        changed = Trial(layers, trial.variables, rules=trial.rules, job_variables=trial.job_variables)
        return changed.run(context, versions_of=versions_of)

    def search(lists: _Lists, failure: TrialResult) -> _Lists | None:
        """Try other versions of each suspect. If one gets further and then fails, search on from there."""
        suspects = _suspects(failure, forbidden)
        versions = load(lists, suspects).logs.get("versions", "").split() if suspects else []
        for suspect in suspects:
            for version in _other_versions(suspect, versions):
                changed = tuple(_exchanged(entries, suspect, version) for entries in lists)
                if changed in tried or len(tried) >= _MOST_TRIES:
                    continue
                tried.add(changed)
                result = load(changed)
                if result.record.ending == "ok" and not any(result.matches[rule] for rule in forbidden):
                    return changed
                if _progress(result) > _progress(failure) and (found := search(changed, result)):
                    return found
        return None

    start = tuple(_one_each(layer.modules, trial) for layer in trial.layers)
    if not (found := search(start, result)):
        return ""
    before, after = sum(start, ()), sum(found, ())
    changes = ", ".join(
        f"{new.split()[-1]} for {old.split()[-1]}"
        for old, new in zip(before, after, strict=True)
        if old != new
    )
    return f". Take {changes}; this list loads cleanly: [{', '.join(after)}]"


def _one_each(entries: Sequence[str], trial: Trial) -> tuple[str, ...]:
    commands = (command for entry in entries for command in module_commands(expanded(entry, trial.variables)))
    return tuple(" ".join(command).removeprefix("load ") for command in commands)


def _suspects(result: TrialResult, forbidden: Sequence[str]) -> list[str]:
    """Return the requested modules that failed to load, or that loaded a forbidden one."""
    if result.record.ending != "ok":
        return [*dict.fromkeys(result.record["module_suspects"].split())]
    return [origin for rule in forbidden if (origin := result.record[f"brought.{result.matches[rule]}"])]


def _progress(result: TrialResult) -> float:
    return float("inf") if result.record.ending == "ok" else result.record.number("module_commands") or 0


def _exchanged(entries: tuple[str, ...], old: str, new: str) -> tuple[str, ...]:
    return tuple(
        entry.removesuffix(old) + new
        if entry.split()[-1] == old and not entry.startswith("unload ")
        else entry
        for entry in entries
    )


def _other_versions(module: str, versions: list[str]) -> list[str]:
    """Return the newer versions, then the older ones, each nearest first. `versions` is sorted."""
    folder = f"{module.rpartition('/')[0] or module}/"
    own = [name for name in versions if name == module or (name.startswith(folder) and name != folder)]
    return own[own.index(module) + 1 :] + own[: own.index(module)][::-1] if module in own else own
