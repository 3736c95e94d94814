"""`perfstudy read`."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from perfstudy.cli.parameters import AsJson, Settings, names_of

if TYPE_CHECKING:
    from perfstudy.results.checks import Judgement
    from perfstudy.spec.rules import Rules

_ROWS_SHOWN = 25


def read(
    path: Annotated[
        Path, typer.Argument(metavar="PATH", help="A profile's folder or file, or a program's log.")
    ],
    tool: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Read this tool's profile.", autocompletion=names_of("tool")),
    ] = None,
    application: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Judge this application's log.", autocompletion=names_of("application")
        ),
    ] = None,
    as_json: AsJson = False,
    settings: Settings = None,
) -> None:
    """Read a profile, or judge a log, that was made elsewhere."""
    from perfstudy.spec.errors import InputError, Where

    if (tool is None) == (application is None):
        raise InputError("say what PATH is, with either --tool NAME or --application NAME.")
    if not path.exists():
        raise InputError("there is no such file or folder. Check the path.", Where(path.absolute()))
    if tool is not None:
        _read_profile(tool, path, as_json)
    else:
        _judge_log(application or "", path, settings or (), as_json)


def _read_profile(name: str, path: Path, as_json: bool) -> None:
    from dataclasses import asdict

    from perfstudy import readers
    from perfstudy.analysis.diagnosis.losses import efficiencies
    from perfstudy.spec.errors import InputError, Where
    from perfstudy.spec.load import Catalog
    from perfstudy.spec.tree import Text

    tool = Catalog().tool(Text.at(name, Where(option="--tool")))
    if tool.reader == "none":
        raise InputError(f"{tool.name} has no reader. Name one with the key `reader`.", tool.name.where)
    try:
        profile = readers.read(tool.reader, path)
    except readers.Unreadable as problem:
        raise InputError(f"{problem}. Give the output of {tool.name}, whole.") from None
    columns = ("kind", "name", "seconds", "max_seconds", "share", "calls")
    regions = ({**vars(region), "share": share} for region, share in profile.hotspots())
    hotspots = [{"tool": tool.name, **{column: region[column] for column in columns}} for region in regions]
    counters = [
        {"tool": tool.name, **asdict(counter)} for counter in (*profile.counters, *efficiencies(profile))
    ]
    if as_json:
        print(json.dumps({"hotspots": hotspots, "counters": counters}, indent=1))
        return
    tables = [
        _table(hotspots, ["share", "seconds", "max_seconds", "calls", "kind", "name"]),
        _table(counters, ["value", "unit", "name", "region"]),
    ]
    print("\n\n".join(filter(None, tables)))


def _table(rows: list[dict[str, Any]], columns: list[str]) -> str:
    from perfstudy.formatting import table

    def cell(column: str, value: object) -> str:
        if isinstance(value, float):
            return format(value, ".1%" if column == "share" else ".6g")
        return "" if value is None else "".join(filter(str.isprintable, str(value)))[:100]

    cells = [[cell(column, row[column]) for column in columns] for row in rows[:_ROWS_SHOWN]]
    more = f"\nand {len(rows) - _ROWS_SHOWN} more; --json prints all" if rows[_ROWS_SHOWN:] else ""
    numbers = ["share", "seconds", "max_seconds", "calls", "value"]
    return table(columns, cells, right=numbers) + more if rows else ""


def _judge_log(name: str, path: Path, settings: Sequence[str], as_json: bool) -> None:
    from perfstudy import exits
    from perfstudy.formatting import printable
    from perfstudy.plan.cases import lone_case
    from perfstudy.results.checks import judge_output
    from perfstudy.results.logs import Log
    from perfstudy.spec.errors import Where
    from perfstudy.spec.load import Catalog
    from perfstudy.spec.rules import Rules
    from perfstudy.spec.tree import Text

    application = Catalog().application(Text.at(name, Where(option="--application")))
    rules = Rules(application=application.name, metrics=application.metrics, checks=application.checks)
    log, work = (path / "log", path / "work") if path.is_dir() else (path, path.parent)
    found = judge_output(rules, lone_case(application, settings), Log(log), work)
    if as_json:
        print(json.dumps(_as_json(found), indent=1))
    else:
        print(printable("\n".join(_lines(found, rules))))
    raise typer.Exit(exits.PASSED if found.status == "passed" else exits.NOT_PASSED)


def _as_json(found: "Judgement") -> dict[str, object]:
    from perfstudy.results.numbers import place_text, points_in

    metrics = {name: own[None] for name, own in found.readings.items() if None in own}
    series = {
        name: {place_text(at): own[at] for at in places}
        for name, own in found.readings.items()
        if (places := points_in(found.readings, name))
    }
    return {"status": found.status, "reason": found.reason, "metrics": metrics, "series": series}


def _lines(found: "Judgement", rules: "Rules") -> Iterator[str]:
    from perfstudy.results.numbers import at_text

    yield f"{found.status}: {found.reason}" if found.reason else found.status
    for name, series in found.readings.items():
        metric = rules.notes(name)
        for at in sorted(series, key=lambda at: at is not None)[:_ROWS_SHOWN]:
            yield f"  {name}{at_text(metric.by, at)} = {series[at]:.10g} {metric.unit}".rstrip()
        if len(series) > _ROWS_SHOWN:
            yield f"  and {len(series) - _ROWS_SHOWN:,} more; --json prints all"
    if rules.checks_need_baseline:
        yield "A check with `near: baseline` is left out, since one log has no baseline."
