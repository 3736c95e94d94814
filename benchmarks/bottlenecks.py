"""How often the diagnosis names the planted cause and no other, and what its advice gains.

It needs a quiet host. The first argument is the number of profiled runs. Any others go to `perfstudy run`.
"""

import json
import sys
from collections import Counter, defaultdict
from pathlib import Path

import perfstudy
from common import PERFSTUDY, measure, scratch


def run(*options: str) -> None:
    measure(PERFSTUDY, "run", "bottlenecks", *options, *sys.argv[2:])


def medians() -> dict[str, float]:
    """Return the wall time of each flaw's case with the most threads."""
    summary = perfstudy.load("results/bottlenecks")["summary"].sort_values("threads")
    return dict(zip(summary["flaw"], summary["median"], strict=True))


def causes() -> dict[str, dict[str, float]]:
    """Return for each flaw the causes that were named, each with the most that it could gain."""
    named: dict[str, dict[str, float]] = defaultdict(dict)
    for finding in json.loads(Path("results/bottlenecks/findings.json").read_text()):
        if finding["topic"] == "cause":
            for case, share in zip(finding["cases"], finding["shares"], strict=True):
                named[case["flaw"]][finding["cause"] or "growth"] = 1 / max(0.001, 1 - share)
    return named


def main() -> None:
    rounds = int(sys.argv[1]) if sys.argv[1:] else 20
    right, gains = Counter[str](), defaultdict[str, list[float]](list)
    with scratch():
        run("--set", "mended=true", "--set", "tools=[]")
        mended = medians()
        for number in range(1, rounds + 1):
            # The plain repeats set the bar for noise, so no one draw of them may decide all rounds.
            run("--rerun", "all", *([] if number % 4 == 1 else ["--only", "tool=diagnose"]))
            named = causes()
            for flaw in mended:
                if named[flaw].keys() == {flaw} - {"none"}:
                    right[flaw] += 1
                    gains[flaw] += named[flaw].values()
                else:
                    print(f"run {number}, {flaw}: named {', '.join(named[flaw]) or 'nothing'}", flush=True)
        for flaw, seconds in medians().items():
            gained = seconds / mended[flaw]
            said = f"{min(gains[flaw]):.2f} to {max(gains[flaw]):.2f}" if gains[flaw] else "nothing"
            print(f"{flaw}: right in {right[flaw]} of {rounds}; said {said}; gained {gained:.2f}")


if __name__ == "__main__":
    main()
