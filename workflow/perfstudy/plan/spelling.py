"""Gives each file of `logs` and `profiles` the case that its name spells."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from perfstudy.formatting import assignments, listing
from perfstudy.inputs.existing_files import NO_MATCH, ExistingFile, FileSearch
from perfstudy.plan.cases import Case
from perfstudy.plan.expansion import Expansion
from perfstudy.plan.space import Space
from perfstudy.spec import name_patterns
from perfstudy.spec.case_key import CaseKey
from perfstudy.spec.errors import InputError
from perfstudy.spec.name_patterns import OWNERS
from perfstudy.spec.names import PLAIN, SETTABLE_COUNTS
from perfstudy.spec.tree import Text


@dataclass
class SpelledCase:
    case: Case
    rules: list[int] = field(default_factory=list)  # of each experiment that has it
    files: dict[Path, ExistingFile] = field(default_factory=dict)  # by their real paths, so links count once


class Spelling:
    """The files of a study on one machine."""

    def __init__(self, expansion: Expansion, machines: Collection[str], ours: Collection[Path]) -> None:
        """`machines` are all of the study's. `ours` are its own files and the results."""
        self.cases: dict[CaseKey, SpelledCase] = {}
        self.misfits: dict[Path, ExistingFile] = {}
        self.meant: set[Path] = set()  # these are no misfits, whichever other pattern they miss
        self.warnings: list[str] = []
        self._machine, self._machines, self._ours = str(expansion.machine.name), machines, ours
        for index, space in enumerate(expansion.spaces):
            for tool, pattern in space.experiment.patterns:
                self._add(index, space, tool, pattern)
            self.warnings += self._values_without_files(index, space)

    def _add(self, index: int, space: Space, tool: str, pattern: Text) -> None:
        experiment, spelled = space.experiment, name_patterns.variables_in(pattern)
        own = {"machine": self._machine, "application": str(space.application.name)}
        choices: dict[str, list[str]] = {
            str(name): [*values]
            for name, values in experiment.sweep.items()
            if name not in SETTABLE_COUNTS or all(map(str.isdecimal, values))
        }
        choices["machine"] = [*{*self._machines, self._machine}]
        choices["application"] = [each.name for each in experiment.application]
        has_matched = False
        for file in FileSearch(pattern, choices, self._ours).files():
            has_matched |= not file.misfit
            if misfit := file.misfit or _unlike_a_run(file.path, tool):
                self._note(file, misfit)
            elif any(file.values.get(name, own[name]) != own[name] for name in OWNERS):
                self.meant.add(file.path)
            else:
                self._place(file, index, space, tool, pattern)
        if not has_matched:
            self.warnings.append(f"{pattern.where}: no file matches {pattern}.")
        given = {
            *spelled,
            *(name for _, name, _ in experiment.chosen),
            *experiment.formulas(space.application),
        }
        if lacked := [name for name in experiment.spelled if name not in given]:
            self.warnings.append(
                f"{pattern.where}: {pattern} does not spell {listing(lacked)}, so its files get the default. "
                "To give a value, make it an experiment with a `sweep`."
            )

    def _place(self, file: ExistingFile, index: int, space: Space, tool: str, pattern: Text) -> None:
        values = {name: Text(value) for name, value in file.values.items() if name not in OWNERS}
        try:
            cases = space.spelled_by(values, tool)
        except InputError as problem:
            self._note(file, str(problem).rstrip("."))
            return
        if cases is None:
            self._note(file, "no row of `cases` has its values")
            return
        if len(cases) > 1:
            first, second = (case.attributes for case in cases[:2])
            name = next(name for name in (*first, *second) if first.get(name) != second.get(name))
            raise InputError(
                f"{file.name} is one run, and the study has several values of {name} for it. "
                f"Write {{{name}}} into the pattern, or keep one value.",
                pattern.where,
            )
        self.meant.add(file.path)
        for case in cases:
            found = self.cases.setdefault(case.key, SpelledCase(case))
            found.files.setdefault(file.path.resolve(), file)
            if index not in found.rules:
                found.rules.append(index)

    def _note(self, file: ExistingFile, misfit: str) -> None:
        """Of the reasons that several patterns give, a mere mismatch tells least."""
        if misfit != NO_MATCH or file.path not in self.misfits:
            self.misfits[file.path] = ExistingFile(file.path, file.name, misfit=misfit)

    def _values_without_files(self, index: int, space: Space) -> Iterator[str]:
        cases = [found.case for found in self.cases.values() if index in found.rules]
        for _, name, values in space.experiment.chosen:
            if name in space.experiment.spelled:
                for value in values:
                    if all(case.attributes.get(name) != value for case in cases):
                        yield f"{value.where}: no file has {assignments({name: value})}."


def _unlike_a_run(path: Path, tool: str) -> str:
    """A link that leads nowhere is a run whose file cannot be read."""
    if path.is_file() or not path.exists() or (path.is_dir() and tool != PLAIN):
        return ""
    return "it is a folder" if path.is_dir() else "it is no regular file"
