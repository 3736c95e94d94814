"""A plan as the manifest that is stored with its results."""

from collections.abc import Mapping

from perfstudy.plan.plan import Plan, expand, with_dependencies
from perfstudy.plan.steps import Build, Run, Step
from perfstudy.spec.load import Study
from perfstudy.spec.names import PLAIN
from perfstudy.store.manifest import Blocked, CaseEntry, Dependency, Manifest, ToolNotes


def manifest_of(plan: Plan, blocked: Mapping[str, Blocked], warnings: Mapping[str, list[str]]) -> Manifest:
    """`blocked` and `warnings` are what the checks found, by a step's hash."""
    entries = [_entry(repeats, blocked, warnings) for repeats in plan.repeats]
    tools = (repeats[0].case.tool for repeats in plan.repeats)
    dependencies = with_dependencies(need for repeats in plan.repeats for need in repeats[0].needs)
    return Manifest(
        study=plan.study.name,
        description=plan.study.description,
        study_file=str(plan.study.files[0]),
        study_text=plan.study.files[0].read_text(encoding="utf-8-sig"),
        settings=list(plan.study.options),
        machine=plan.machine.name,
        node=plan.machine.node,
        rules=plan.rules,
        tools={tool.name: ToolNotes(reader=tool.reader, view=tool.view) for tool in tools if tool},
        dependencies={step.digest: _dependency(step, blocked.get(step.digest)) for step in dependencies},
        entries=entries,
        warnings=[*plan.warnings, *dict.fromkeys(warning for entry in entries for warning in entry.warnings)],
    )


def _dependency(step: Step, blocked: Blocked | None) -> Dependency:
    dependency = Dependency(
        kind=step.kind, label=step.label, needs=[need.digest for need in step.needs], blocked=blocked
    )
    if not isinstance(step, Build):
        return dependency
    tool = str(step.tool.name) if step.tool else PLAIN
    return dependency.model_copy(
        update={"application": str(step.application.name), "variables": dict(step.variables), "tool": tool}
    )


def _entry(
    repeats: list[Run], blocked: Mapping[str, Blocked], warnings: Mapping[str, list[str]]
) -> CaseEntry:
    case = repeats[0].case
    unfit_reason = Blocked(status="blocked", reason=case.unfit_reason) if case.unfit_reason else None
    return CaseEntry(
        application=case.application.name,
        variables=case.variables,
        tool=case.attributes["tool"],
        tool_variables=case.tool_variables,
        rules=case.rules,
        needs=[need.digest for need in repeats[0].needs],
        runs=[run.digest for run in repeats],
        blocked=unfit_reason or next((blocked[run.digest] for run in repeats if run.digest in blocked), None),
        warnings=list(dict.fromkeys(warning for run in repeats for warning in warnings.get(run.digest, ()))),
    )


def rejudged(manifest: Manifest, study: Study) -> Manifest:
    """A stored manifest with the metrics, checks and expectations that the study's files have now."""
    now = expand(study, manifest.machine)
    exact = {
        (str(case.application.name), frozenset(case.variables.items())): rules
        for case, rules, *_ in reversed(now.cases)
    }
    by_application = {rules.application: index for index, rules in reversed(list(enumerate(now.rules)))}

    def rules_for(entry: CaseEntry) -> int:
        stored = len(now.rules) + entry.rules  # for an application that the study no longer has
        key = (entry.application, frozenset(entry.variables.items()))
        return exact.get(key, by_application.get(entry.application, stored))

    tools = (use.tool for experiment in now.placement.experiments for use in experiment.tools)
    return manifest.model_copy(
        update={
            "rules": [*now.rules, *manifest.rules],
            "entries": [entry.model_copy(update={"rules": rules_for(entry)}) for entry in manifest.entries],
            "tools": manifest.tools
            | {tool.name: ToolNotes(reader=tool.reader, view=tool.view) for tool in tools},
        }
    )
