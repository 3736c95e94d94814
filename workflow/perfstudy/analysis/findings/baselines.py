"""How cases compare with their baseline, and with themselves on another machine."""

from collections.abc import Iterator, Sequence

from perfstudy.analysis import claims
from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.duels import Duel
from perfstudy.analysis.findings.finding import Finding, Topic
from perfstudy.formatting import counted, listing, margin, span
from perfstudy.results.grouping import grouped
from perfstudy.spec.selector import described


def find(analysis: Analysis) -> Iterator[Finding]:
    by_baseline = grouped(analysis.against_baselines, lambda duel: described(duel.case.rules.baseline))
    for duels in by_baseline.values():
        yield from _against_baseline(
            duels, has_ranking_of_two=all(len(r.ranked) == 2 for r in analysis.rankings)
        )
    pairs = grouped(
        analysis.across_machines,
        lambda d: (d.case.machine, d.other.machine, d.case.is_primary or d.case.merit),
    )
    for duels in pairs.values():
        yield from _across_machines(duels)


def _against_baseline(duels: Sequence[Duel], has_ranking_of_two: bool) -> Iterator[Finding]:
    named = [*duels[0].case.rules.baseline]
    baseline = listing(dict.fromkeys(duel.other.label_with(named) for duel in duels), joiner="or")

    def sides(duel: Duel) -> object:
        return duel.case.label_with(named), duel.verdict, duel.case.is_primary or duel.case.merit

    # A further metric that is worse where the figure of merit is too says nothing new.
    known = {(duel.case.key, duel.case.machine, duel.verdict) for duel in duels if duel.case.is_primary}
    news = (
        duel
        for duel in duels
        if duel.case.is_primary or (duel.case.key, duel.case.machine, duel.verdict) not in known
    )
    totals = grouped(duels, lambda duel: (duel.case.label_with(named), duel.case.merit))
    for alike in grouped((duel for duel in news if duel.verdict in ("worse", "better")), sides).values():
        first, name = alike[0], alike[0].case.label_with(named)
        if first.verdict == "better" and first.case.is_primary and has_ranking_of_two:
            continue  # the ranking's finding says the same
        brief = f"{name} is {_margins(alike)}{first.word}"
        brief += f" in {first.case.merit}" * (not first.case.is_primary)
        total = len(totals[name, first.case.merit])
        where = f" in {f'{len(alike):,} of' if len(alike) < total else 'all'} {total:,} comparisons" * (
            total > 1
        )
        most = f", most with {first.case.label_without(named)}" if len(alike) < total or alike[1:] else ""
        topic = Topic.REGRESSION if first.verdict == "worse" else Topic.BASELINE
        yield Finding(
            topic,
            f"Against {baseline}, {brief}{where}{most}.",
            first.size,
            brief,
            claims.duels_end_alike(alike),
        )
    primary = grouped(
        (duel for duel in duels if duel.case.is_primary), lambda duel: duel.case.label_with(named)
    )
    if not has_ranking_of_two and (
        level := [n for n, own in primary.items() if all(d.verdict == "same" for d in own)]
    ):
        text = f"Against {baseline}, {listing(level, 6)} {'are' if level[1:] else 'is'} within noise."
        yield Finding(
            Topic.BASELINE,
            text,
            brief=f"{len(level):,} within noise",
            claim=claims.duels_end_alike([d for name in level for d in primary[name]]),
        )


def _across_machines(duels: Sequence[Duel]) -> Iterator[Finding]:
    first, tested = duels[0].case, [duel for duel in duels if duel.verdict != "untested"]
    if not tested or (not first.is_primary and all(duel.verdict == "same" for duel in tested)):
        return
    parts = []
    for alike in grouped(tested, lambda duel: duel.verdict).values():
        part = f"{_margins(alike) * (alike[0].verdict != 'same')}{alike[0].word}"
        if tested[1:]:
            part += f" in {'all ' * (len(alike) == len(tested))}{counted(len(alike), 'case')}"
            part += f" (most with {alike[0].case.label_without(['machine'])})" * (alike[0].verdict != "same")
        parts.append(part)
    metric = f" in {first.merit}" * (not first.is_primary)
    text = f"Against {duels[0].other.machine}{metric}, {first.machine} is {', and '.join(parts)}."
    yield Finding(Topic.MACHINES, text, first.is_primary, claim=claims.duels_end_alike(tested))


def _margins(duels: Sequence[Duel]) -> str:
    sizes = [duel.size for duel in duels if duel.gain]
    return f"{span(sizes, margin)} " if sizes else ""
