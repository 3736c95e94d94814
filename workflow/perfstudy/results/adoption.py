"""A study of `logs` and `profiles` as a manifest, and as the runs that the store must hold for it."""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from perfstudy.formatting import counted, in_natural_order, listing, printable
from perfstudy.grouping import grouped
from perfstudy.inputs.existing_files import ExistingFile
from perfstudy.plan.expansion import expand
from perfstudy.plan.manifests import blank_manifest, with_predicted_cases
from perfstudy.plan.spelling import SpelledCase, Spelling
from perfstudy.plan.steps import slug_of
from perfstudy.results.extraction import files_of
from perfstudy.results.profiles import RAW
from perfstudy.spec import limits
from perfstudy.spec.errors import InputError
from perfstudy.spec.load import Study
from perfstudy.store.adopted import AdoptedRun
from perfstudy.store.digests import Digests
from perfstudy.store.hashes import digest_of
from perfstudy.store.manifest import CaseEntry, ToolNotes

_MOST_NAMED = 8  # misfits in a warning. `plan` names all


class Adoption:
    """The files as they are now, on one machine. Making one writes nothing."""

    def __init__(self, study: Study, machine: str, results: Path, digests: Digests) -> None:
        expansion = expand(study, machine, may_adopt=True)
        self._rules, self._digests, self._results = expansion.rules, digests, results
        self._logs_by_file: dict[Path, ExistingFile] = {}  # the log of each file that a metric reads
        spelling = Spelling(expansion, study.machines, {results, *expansion.study.files})
        cases = sorted(spelling.cases.values(), key=_position)
        if sum(len(each.files) for each in cases) > limits.RUNS:
            message = f"the study has over {limits.RUNS:,} files. Narrow its patterns, or split it."
            raise InputError(message, expansion.spaces[0].experiment.patterns[0][1].where)
        self.runs = [self._runs_of(each) for each in cases]  # the repeats of each entry
        self.misfits = _unused(spelling.misfits, {*spelling.meant, *self._logs_by_file})
        self.warnings = [*dict.fromkeys(spelling.warnings)]  # but for those about the misfits
        tools = (tool for each in cases if (tool := each.case.tool))
        found = {
            "rules": expansion.rules,
            "tools": {str(tool.name): ToolNotes(reader=tool.reader, view=tool.view) for tool in tools},
            "entries": [*map(_entry, cases, self.runs)],
            "warnings": [*self.warnings, *_warnings(self.misfits)],
            "adopted": True,
        }
        blank = blank_manifest(study, machine, expansion.machine)
        self.manifest = with_predicted_cases(blank.model_copy(update=found), expansion)

    def _runs_of(self, found: SpelledCase) -> list[AdoptedRun]:
        """Each log is a repeat. All the files of a profile are one run, as those of its ranks are."""
        files = [*found.files.values()]
        if not found.case.tool:
            return [
                self._run(found, each.name, {"log": each.path, **self._beside(each, found)}) for each in files
            ]
        name = files[0].name if len(files) == 1 else f"{files[0].name} and {len(files) - 1:,} more"
        above = os.path.commonpath([each.path.parent for each in files])
        paths = (path for each in files for path in self._files_in(each.path))
        return [self._run(found, name, {f"{RAW}/{path.relative_to(above)}": path for path in paths})]

    def _beside(self, log: ExistingFile, found: SpelledCase) -> dict[str, Path]:
        """Return the files that metrics and checks read. The log's folder stands for the run's."""
        attributes, folder, sources = found.case.attributes, log.path.parent, {}
        for file in (file for index in found.rules for file in self._rules[index].files_read(attributes)):
            for path in filter(Path.is_file, files_of(file, attributes, folder)):
                if not Path(os.path.normpath(path)).is_relative_to(folder):
                    raise InputError(f'"{file}" leads out of the folder of {log.name}. Name a file in it.')
                if (other := self._logs_by_file.setdefault(path, log)).path != log.path:
                    raise InputError(
                        f"{other.name} and {log.name} would both take their numbers from {path.name}. "
                        "Give each run a folder, or make that file the log and leave out `file`."
                    )
                sources[os.path.normpath(f"work/{path.relative_to(folder)}")] = path
        return sources

    def _files_in(self, path: Path) -> Iterator[Path]:
        if not path.is_dir() or not os.access(path, os.R_OK | os.X_OK):
            yield path
        elif path != self._results:
            for inner in sorted(path.iterdir()):
                if inner.is_file() or (inner.is_dir() and not inner.is_symlink()):
                    yield from self._files_in(inner)

    def _run(self, found: SpelledCase, name: str, sources: Mapping[str, Path]) -> AdoptedRun:
        content: dict[str, str] = {}
        problem = "" if sources else "it is an empty folder"
        try:
            content = {place: self._digests.sha256(path) for place, path in sources.items()}
        except OSError as error:
            problem, sources = f"cannot read {Path(error.filename).name}: {error.strerror}", {}
        name, problem = _on_one_line(name), _on_one_line(problem)
        digest = digest_of(adopted=name, case=found.case.key.values, content=content, problem=problem)
        paths = sources.values() or [each.path for each in found.files.values()]
        changed = max((path.stat() if path.exists() else path.lstat()).st_mtime for path in paths)
        return AdoptedRun(digest, slug_of(name[-80:]), name, sources, changed, problem)


def _position(found: SpelledCase) -> tuple[int, list[str], bool]:
    case = found.case
    return found.rules[0], [*map(in_natural_order, case.variables.values())], bool(case.tool)


def _entry(found: SpelledCase, runs: Sequence[AdoptedRun]) -> CaseEntry:
    case = found.case
    return CaseEntry(
        application=case.application.name,
        variables=case.variables,
        tool=case.attributes["tool"],
        tool_variables=case.tool_variables,
        rules=found.rules[0],
        more_rules=found.rules[1:],
        needs=[],
        runs=[run.digest for run in runs],
    )


def _unused(misfits: Mapping[Path, ExistingFile], meant: Collection[Path]) -> dict[str, str]:
    """Return the reason for each name, but for what another pattern or a metric takes."""
    holders = {folder for path in meant for folder in path.parents}
    return {
        _on_one_line(file.name): _on_one_line(file.misfit)
        for path, file in misfits.items()
        if path not in holders and not any(each in meant for each in (path, *path.parents))
    }


def _warnings(misfits: Mapping[str, str]) -> Iterator[str]:
    for reason, names in grouped(misfits, misfits.__getitem__).items():
        rest = " `perfstudy plan` names all." if names[_MOST_NAMED:] else ""
        yield f"Left out {counted(len(names), 'file')}, as {reason}: {listing(names, _MOST_NAMED)}.{rest}"


def _on_one_line(text: str) -> str:
    return printable(text).replace("\n", "\ufffd")
