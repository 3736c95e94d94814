"""A plan as the manifest that is stored with its results."""

from collections.abc import Mapping

from perfstudy.plan.plan import Plan, expand, with_supports
from perfstudy.plan.steps import Build, Run, Step
from perfstudy.spec.load import Study
from perfstudy.spec.names import PLAIN
from perfstudy.store.manifest import Hold, Manifest, Series, Support, ToolNotes


def manifest_of(plan: Plan, holds: Mapping[str, Hold], warnings: Mapping[str, list[str]]) -> Manifest:
    """`holds` and `warnings` are what the checks found, by a step's hash."""
    series = [_series(repeats, holds, warnings) for repeats in plan.series]
    tools = (repeats[0].setting.variant.tool for repeats in plan.series)
    supports = with_supports(need for repeats in plan.series for need in repeats[0].needs)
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
        supports={step.digest: _support(step, holds.get(step.digest)) for step in supports},
        series=series,
        warnings=[*plan.warnings, *dict.fromkeys(warning for entry in series for warning in entry.warnings)],
    )


def _support(step: Step, hold: Hold | None) -> Support:
    support = Support(kind=step.kind, label=step.label, needs=[need.digest for need in step.needs], hold=hold)
    if not isinstance(step, Build):
        return support
    tool = str(step.tool.name) if step.tool else PLAIN
    return support.model_copy(
        update={"application": str(step.application.name), "variables": dict(step.variables), "tool": tool}
    )


def _series(repeats: list[Run], holds: Mapping[str, Hold], warnings: Mapping[str, list[str]]) -> Series:
    setting = repeats[0].setting
    misfit = Hold(status="blocked", reason=setting.misfit) if setting.misfit else None
    return Series(
        application=setting.variant.application.name,
        variables=setting.variant.variables,
        tool=setting.variant.facts["tool"],
        tool_variables=setting.variant.tool_variables,
        rules=setting.rules,
        needs=[need.digest for need in repeats[0].needs],
        runs=[run.digest for run in repeats],
        hold=misfit or next((holds[run.digest] for run in repeats if run.digest in holds), None),
        warnings=list(dict.fromkeys(warning for run in repeats for warning in warnings.get(run.digest, ()))),
    )


def rejudged(manifest: Manifest, study: Study) -> Manifest:
    """A stored manifest with the metrics, checks and expectations that the study's files have now."""
    now = expand(study, manifest.machine)
    exact = {
        (str(variant.application.name), frozenset(variant.variables.items())): rules
        for variant, rules, *_ in reversed(now.variants)
    }
    by_application = {rules.application: index for index, rules in reversed(list(enumerate(now.rules)))}

    def rules_for(series: Series) -> int:
        stored = len(now.rules) + series.rules  # for an application that the study no longer has
        key = (series.application, frozenset(series.variables.items()))
        return exact.get(key, by_application.get(series.application, stored))

    tools = (use.tool for experiment in now.placement.experiments for use in experiment.tools)
    return manifest.model_copy(
        update={
            "rules": [*now.rules, *manifest.rules],
            "series": [series.model_copy(update={"rules": rules_for(series)}) for series in manifest.series],
            "tools": manifest.tools
            | {tool.name: ToolNotes(reader=tool.reader, view=tool.view) for tool in tools},
        }
    )
