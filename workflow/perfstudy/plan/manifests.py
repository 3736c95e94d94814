"""A plan as the manifest that is stored with its results."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from perfstudy.formatting import printable
from perfstudy.plan.expansion import Expansion, expand
from perfstudy.plan.plan import Plan
from perfstudy.plan.steps import Build, Run, Step, with_dependencies
from perfstudy.spec import lookup, privacy
from perfstudy.spec.application import Application
from perfstudy.spec.errors import InputError
from perfstudy.spec.load import Study
from perfstudy.spec.machine import Machine
from perfstudy.spec.names import PLAIN
from perfstudy.spec.tool import Tool
from perfstudy.spec.tree import Text
from perfstudy.store import manifest
from perfstudy.store.manifest import Blocked, CaseEntry, Dependency, Manifest, ToolNotes

Warnings = Mapping[str, list[str]]  # by the hash of a run
_NONE: Mapping[str, Any] = {}


def stored_manifest(results: Path, study: str, machine: str) -> Manifest | None:
    with suppress(FileNotFoundError, InputError):  # a damaged one is about to be replaced
        return manifest.read(manifest.path_of(results, study, machine))
    return None


def updated(
    plan: Plan, results: Path, selected: Iterable[Run], blocked: Mapping[str, Blocked], warnings: Warnings
) -> Manifest:
    """Return the manifest with what the checks found. Earlier findings stand for runs not checked now."""
    earlier = stored_manifest(results, plan.study.name, plan.machine.name)
    if not earlier:
        return manifest_of(plan, blocked, warnings)
    all_blocked, all_warnings, now = dict(blocked), dict(warnings), {run.digest for run in selected}
    for entry in earlier.entries:
        if not any(run in warnings or run in blocked for run in entry.runs):
            all_warnings[entry.runs[0]] = entry.warnings
        if entry.blocked and entry.runs[0] not in now:
            all_blocked[entry.runs[0]] = entry.blocked
    return manifest_of(plan, all_blocked, all_warnings)


def manifest_of(plan: Plan, blocked: Mapping[str, Blocked] = _NONE, warnings: Warnings = _NONE) -> Manifest:
    entries = [_entry(repeats, blocked, warnings) for repeats in plan.repeats]
    tools = (repeats[0].case.tool for repeats in plan.repeats)
    dependencies = with_dependencies(need for repeats in plan.repeats for need in repeats[0].needs)
    found = blank_manifest(plan.study, plan.reference, plan.machine).model_copy(
        update={
            "rules": plan.rules,
            "tools": _notes_on(filter(None, tools)),
            "dependencies": {
                step.digest: _dependency(step, blocked.get(step.digest)) for step in dependencies
            },
            "entries": entries,
            "warnings": [
                *plan.warnings,
                *dict.fromkeys(text for entry in entries for text in entry.warnings),
            ],
        }
    )
    return with_predicted_cases(found, plan.expansion)


def with_predicted_cases(found: Manifest, expansion: Expansion) -> Manifest:
    """Note how each case's variables would follow the values of `predict`, which only the study can tell."""
    if not any(rules.predict for rules in found.rules):
        return found

    def noted(entry: CaseEntry) -> CaseEntry:
        if entry.tool != PLAIN or entry.rules >= len(expansion.spaces):
            return entry
        space = expansion.spaces[entry.rules]
        predicted = {
            name: {value: space.moved(entry.variables, name, value) for value in values}
            for name, values in found.rules_of(entry).predict.items()
        }
        return entry.model_copy(update={"predicted": predicted})

    return found.model_copy(update={"entries": [*map(noted, found.entries)]})


def blank_manifest(study: Study, reference: str, machine: Machine) -> Manifest:
    """Return one without cases. `reference` is the machine's name or file."""
    return Manifest(
        study=study.name,
        description=study.description,
        study_file=printable(str(study.files[0])),
        study_text=study.public_text,
        settings=privacy.public_settings(study.options),
        machine=machine.name,
        machine_file=printable(str(Text(reference).path())) if lookup.is_path(reference) else "",
        node=machine.node,
        node_values=machine.node_values,
        rules=[],
        entries=[],
    )


def _notes_on(tools: Iterable[Tool]) -> dict[str, ToolNotes]:
    return {str(tool.name): ToolNotes(reader=tool.reader, view=tool.view) for tool in tools}


def _dependency(step: Step, blocked: Blocked | None) -> Dependency:
    dependency = Dependency(
        kind=step.kind, label=step.label, needs=[need.digest for need in step.needs], blocked=blocked
    )
    if not isinstance(step, Build):
        return dependency
    tool = str(step.tool.name) if step.tool else PLAIN
    named = {"application": str(step.application.name), "variables": dict(step.variables), "tool": tool}
    return dependency.model_copy(update={**named, "revision": step.revision})


def _entry(repeats: list[Run], blocked: Mapping[str, Blocked], warnings: Warnings) -> CaseEntry:
    case = repeats[0].case
    unfit = Blocked(status="blocked", reason=case.unfit_reason) if case.unfit_reason else None
    return CaseEntry(
        application=case.application.name,
        variables=case.variables,
        tool=case.attributes["tool"],
        tool_variables=case.tool_variables,
        revision=case.revision,
        match=case.match,
        rules=case.rules[0],
        more_rules=list(case.rules[1:]),
        software=[(case.build or repeats[0]).uses.software, repeats[0].uses.software],
        needs=[need.digest for need in repeats[0].needs],
        runs=[run.digest for run in repeats],
        blocked=unfit or next((blocked[run.digest] for run in repeats if run.digest in blocked), None),
        warnings=list(dict.fromkeys(warning for run in repeats for warning in warnings.get(run.digest, ()))),
    )


def rejudged(stored: Manifest, study: Study) -> Manifest:
    """Give a stored manifest the metrics, checks and expectations that the study's files have now."""

    def stored_commits(application: Application, *_: object) -> dict[str, str]:
        return next(
            (each.commits for each in stored.rules if each.application == application.name and each.commits),
            {},
        )

    now = expand(study, stored.machine, commits_of=stored_commits, may_adopt=True)
    by_case = now.rules_by_case()
    by_application = {rules.application: index for index, rules in reversed(list(enumerate(now.rules)))}

    def indices_now(entry: CaseEntry) -> tuple[int, ...]:
        return by_case.get(replace(stored.key_of(entry), machine=now.machine.name), ())

    # A case that the study no longer names stays with the others of its experiment.
    successors = {entry.rules: named[0] for entry in stored.entries if (named := indices_now(entry))}

    def judged(entry: CaseEntry) -> CaseEntry:
        indices = (entry.rules, *entry.more_rules)
        applications = (now.rules[index].application if index < len(now.rules) else "" for index in indices)
        if study.adopts and set(applications) == {entry.application}:
            return entry
        own = len(now.rules) + entry.rules  # for an application that the study no longer has
        is_tried = entry.rules in now.searches and now.rules[entry.rules].application == entry.application
        usual = successors.get(entry.rules, by_application.get(entry.application, own))
        first, *more = indices_now(entry) or [entry.rules if is_tried else usual]
        return entry.model_copy(update={"rules": first, "more_rules": more})

    tools = (use.tool for experiment in now.study.experiments for use in experiment.tools)
    found = stored.model_copy(
        update={
            "node_values": stored.node_values or ({} if stored.imported else now.machine.node_values),
            "rules": [*now.rules, *stored.rules],
            "entries": [*map(judged, stored.entries)],
            "tools": stored.tools | _notes_on(tools),
        }
    )
    return with_predicted_cases(found, now)
