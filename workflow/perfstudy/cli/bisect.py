"""`perfstudy bisect`."""

import json
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Annotated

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

if TYPE_CHECKING:
    from perfstudy.strategies.bisection import Path


def bisect(
    study: StudyName,
    good: Annotated[str, typer.Option(metavar="REF", help="A commit at which it was fast.")],
    bad: Annotated[str, typer.Option(metavar="REF", help="A later one. Default: the source's last.")] = "",
    machines: Machines = None,
    results: ResultsFolder = RESULTS,
    only: Only = None,
    settings: Settings = None,
    metric: Annotated[
        str, typer.Option(metavar="NAME", help="Default: the one that is most clearly worse.")
    ] = "",
    threshold: Threshold = "2%",
    most_pairs: MostPairs = 50,
    as_json: AsJson = False,
) -> None:
    """Find the commit that made the study slower."""
    from perfstudy.analysis.matches import rivals_in
    from perfstudy.campaign import exits, progress
    from perfstudy.campaign.matches import Matches
    from perfstudy.formatting import printable
    from perfstudy.plan.choices import Choices
    from perfstudy.results.outcomes import Results
    from perfstudy.spec.errors import InputError, Where, suggestion
    from perfstudy.spec.request import Request
    from perfstudy.strategies.bisection import Bisection
    from perfstudy.strategies.gating import Gate

    gate = Gate(fraction_of(threshold), most_pairs)
    matches = Matches(Request(study, machines or (), results, settings or (), only or ()), "bisect")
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
        path = strategy.path(choices.matches, lambda match: rivals_in(measured, match))
        if as_json:
            found = {
                "commit": path.candidates[0] if path.ending == "found" else None,
                "candidates": list(path.candidates),
            }
            print(json.dumps({**found, "ratio": path.evidence and path.evidence.ratio}, indent=1))
        else:
            print(printable("\n".join(["", *_lines(path, subjects)])))
        return exits.PASSED if path.ending in ("found", "no slower") else exits.NOT_PASSED

    raise typer.Exit(matches.run(strategy.first(), strategy.propose, conclude, progress.for_stdout(as_json)))


def _lines(path: "Path", subjects: Mapping[str, str]) -> Iterator[str]:
    from perfstudy.formatting import counted, margin, shortened
    from perfstudy.plan.repository import SHORT
    from perfstudy.report import verdicts

    for commit, trouble in path.skipped.items():
        yield f"Stepped over {commit[:SHORT]}, which is {shortened(trouble, 200)}"
    if not (evidence := path.evidence) or evidence.reason:
        reason = evidence.reason if evidence else "nothing ran"
        yield f"Nobody is blamed, as the commits cannot be compared: {reason}."
        return
    subject = f"{evidence.metric} of {evidence.rivals.label}"
    measured = f"{verdicts.interval(evidence) or 'no ratio'}, in {counted(evidence.pairs, 'pair')}"
    worse = f"{margin(evidence.ratio)} worse" if evidence.ratio else "worse"
    yield {
        "found": f"This commit makes the {subject} {worse} than its parent ({measured}):",
        "untestable": f"One of these commits makes the {subject} {worse} ({measured}):",
        "unconfirmed": f"Nobody is blamed: the search ends here, but the {subject} is not clearly worse "
        f"than just before ({measured}). It may have grown in small steps.",
        "no slower": f"Nobody is blamed: the bad commit is not slower than the good one beyond noise. "
        f"The {subject} changes by {measured}.",
    }[path.ending]
    yield from (f"  {commit} {subjects[commit]}" for commit in path.candidates)
    yield from verdicts.regions(evidence.rivals.label, evidence.rivals.grown_regions())
