"""`perfstudy bisect`."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

from perfstudy.cli.parameters import AsJson, MostPairs, Threshold, fraction_of, on_a_study

if TYPE_CHECKING:
    from perfstudy.spec.request import Request


@on_a_study
def bisect(
    request: "Request",
    good: Annotated[str, typer.Option(metavar="REF", help="A commit at which it was fast.")],
    bad: Annotated[str, typer.Option(metavar="REF", help="A later one. Default: the source's last.")] = "",
    metric: Annotated[
        str, typer.Option(metavar="NAME", help="Default: the one that is most clearly worse.")
    ] = "",
    threshold: Threshold = "2%",
    most_pairs: MostPairs = 50,
    as_json: AsJson = False,
) -> None:
    """Find the commit that made the study slower."""
    from perfstudy import exits
    from perfstudy.campaign import progress
    from perfstudy.campaign.matches import Matches
    from perfstudy.formatting import printable
    from perfstudy.plan.choices import Choices
    from perfstudy.report.gate_summary import bisect_lines
    from perfstudy.results.outcomes import Results
    from perfstudy.spec.errors import InputError, Where, suggestion
    from perfstudy.strategies.bisection import Bisection
    from perfstudy.strategies.gating import Gate

    gate = Gate(fraction_of(threshold), most_pairs)
    matches = Matches(request, "bisect")
    if metric and metric not in matches.metrics:
        raise InputError(
            f'"{metric}" is not a metric. {suggestion(metric, matches.metrics)}', Where(option="--metric")
        )
    repository = matches.repository
    first = repository.commit(good, Where(option="--good"))
    subjects = repository.log(good, bad or repository.ref or "HEAD", Where(option="--good and --bad"))
    commits = [first, *subjects]
    strategy = Bisection(f"{matches.token((first, commits[-1]))}{metric}", commits, gate, metric)

    def conclude(choices: Choices, measured: Results) -> int:
        trail = strategy.trail(choices, measured)
        if as_json:
            loss = trail.evidence and trail.evidence.loss
            commit = trail.candidates[0] if trail.ending == "found" else None
            found = {"commit": commit, "candidates": list(trail.candidates), "ratio": loss and loss.value}
            print(json.dumps(found, indent=1))
        else:
            print(printable("\n".join(["", *bisect_lines(trail, subjects)])))
        return exits.PASSED if trail.has_answer else exits.NOT_PASSED

    raise typer.Exit(matches.run(strategy.first(), strategy.propose, conclude, progress.for_stdout(as_json)))
