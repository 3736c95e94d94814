"""`perfstudy gate`."""

import json
from typing import Annotated

import typer

from perfstudy.cli.options import (
    RESULTS,
    AsJson,
    Machines,
    MostPairs,
    Only,
    ResultsFolder,
    Settings,
    StudyName,
    Threshold,
    fraction_of,
)


def gate(
    study: StudyName,
    against: Annotated[str, typer.Option(metavar="REF", help="The commit to compare with, such as main.")],
    machines: Machines = None,
    results: ResultsFolder = RESULTS,
    only: Only = None,
    settings: Settings = None,
    threshold: Threshold = "2%",
    most_pairs: MostPairs = 50,
    strict: Annotated[bool, typer.Option("--strict", help="Also fail if a case stays undecided.")] = False,
    as_json: AsJson = False,
) -> None:
    """Measure the source at REF and as it is now, in turns, and fail if it has become slower."""
    from perfstudy.campaign import exits, progress
    from perfstudy.campaign.matches import Matches
    from perfstudy.cli.text import table
    from perfstudy.formatting import printable
    from perfstudy.plan.choices import NOW, Choices
    from perfstudy.plan.repository import SHORT
    from perfstudy.report import verdicts
    from perfstudy.results.outcomes import Results
    from perfstudy.spec.errors import Where, shown
    from perfstudy.spec.request import Request
    from perfstudy.store.ownership import OutputFolder
    from perfstudy.strategies.gating import Gate

    strategy = Gate(fraction_of(threshold), most_pairs)
    matches = Matches(Request(study, machines or (), results, settings or (), only or ()), "gate")
    repository, display = matches.repository, progress.for_stdout(as_json)
    old = repository.commit(against, Where(option="--against"))
    new = NOW if repository.ref is None else repository.commit(repository.ref)
    present = "the working tree" if new == NOW else new[:SHORT]
    title = f"{matches.name}: {present} against {against} ({old[:SHORT]})"
    new = new.upper() if new == old else new  # the same commit under another name, as a control

    def conclude(choices: Choices, measured: Results) -> int:
        found = strategy.judged(choices.matches[0], measured)
        output.write("summary.md", printable(verdicts.as_markdown(title, found)).encode())
        output.write("junit.xml", verdicts.as_junit(matches.folder.name, found, strict).encode())
        if as_json:
            keys = ("metric", "verdict", "ratio", "low", "high", "pairs", "reason")
            cases = [
                {"case": each.rivals.label, **{key: getattr(each, key) for key in keys}} for each in found
            ]
            print(json.dumps({"cases": cases}, indent=1))
        else:
            rows = table(verdicts.HEADER, verdicts.rows(found), right=verdicts.HEADER[2:7])
            print(printable("\n".join(["", title, "", rows, "", *verdicts.sentences(found)])))
            print(f"For a pull request: {shown(matches.folder / 'summary.md')}, and junit.xml beside it")
        failing = {"slower", "broken", *["undecided"] * strict}
        is_passed = any(each.pairs for each in found) and all(each.verdict not in failing for each in found)
        return exits.PASSED if is_passed else exits.NOT_PASSED

    output = OutputFolder(matches.folder)
    output.refuse_taken()
    for name in ("summary.md", "junit.xml"):  # an earlier verdict must not outlive a gate that is cut short
        output.remove(name)
    first = strategy.first(matches.token((old, new)), old, new)
    raise typer.Exit(matches.run(first, strategy.propose, conclude, display))
