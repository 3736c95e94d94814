"""`perfstudy gate`."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

from perfstudy.cli.parameters import AsJson, MostPairs, Threshold, fraction_of, on_a_study

if TYPE_CHECKING:
    from perfstudy.spec.request import Request


@on_a_study
def gate(
    request: "Request",
    against: Annotated[str, typer.Option(metavar="REF", help="The commit to compare with, such as main.")],
    threshold: Threshold = "2%",
    most_pairs: MostPairs = 50,
    strict: Annotated[bool, typer.Option("--strict", help="Also fail if a case stays undecided.")] = False,
    as_json: AsJson = False,
) -> None:
    """Measure the source at REF and as it is now, in turns, and fail if it has become slower."""
    from perfstudy import exits
    from perfstudy.analysis.compare.revisions import rivals_in
    from perfstudy.campaign import progress
    from perfstudy.campaign.matches import Matches
    from perfstudy.formatting import printable
    from perfstudy.inputs.git import SHORT
    from perfstudy.plan.choices import NOW, Choices
    from perfstudy.report.gate_summary import GateSummary
    from perfstudy.report.unchanged import Unchanged
    from perfstudy.results.outcomes import Results
    from perfstudy.spec.errors import Where, shown
    from perfstudy.store.ownership import OutputFolder
    from perfstudy.strategies.gating import Gate, passes

    strategy = Gate(fraction_of(threshold), most_pairs)
    matches = Matches(request, "gate")
    repository, display = matches.repository, progress.for_stdout(as_json)
    old = repository.commit(against, Where(option="--against"))
    new = NOW if repository.ref is None else repository.commit(repository.ref)
    present = "the working tree" if new == NOW else new[:SHORT]
    title = f"{matches.name}: {present} against {against} ({old[:SHORT]})"

    def publish(found: GateSummary | Unchanged) -> None:
        output.write("summary.md", printable(found.as_markdown()).encode())
        output.write("junit.xml", found.as_junit(matches.folder.name, strict).encode())
        if as_json:
            print(json.dumps(found.as_json(), indent=1))
        else:
            print(printable(f"\n{found.as_text()}"))
            print(f"For a pull request: {shown(matches.folder / 'summary.md')}, and junit.xml beside it")

    def conclude(choices: Choices, measured: Results) -> int:
        cases = rivals_in(measured, choices.matches[0])
        publish(found := GateSummary(title, strategy.changes(cases), cases))
        return exits.PASSED if passes(found.changes, strict) else exits.NOT_PASSED

    output = OutputFolder(matches.folder)
    output.refuse_taken()
    for name in ("summary.md", "junit.xml"):  # an earlier verdict must not outlive a gate that is cut short
        output.remove(name)
    if not matches.differ(old, new):
        output.claim()
        publish(Unchanged(title, *matches.unmeasured_changes(old)))
        return
    first = strategy.first(matches.token((old, new)), old, new)
    raise typer.Exit(matches.run(first, strategy.propose, conclude, display))
