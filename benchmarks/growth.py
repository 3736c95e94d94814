"""How time and memory grow from 1,000 cases to 10,000."""

from pathlib import Path

from common import PERFSTUDY, Cost, measure, scratch, write_study


def costs(cases: int) -> dict[str, Cost]:
    with scratch():
        write_study(cases)
        found = {command: measure(PERFSTUDY, command, "s.yaml") for command in ("plan", "run", "status")}
        page = Path("results/s/report.html")
        page.unlink()
        found["report"] = measure(PERFSTUDY, "report", "s.yaml")
        print(f"The report of {cases:,} cases has {page.stat().st_size / 1e6:.1f} MB.")
        return found


def main() -> None:
    small, large = costs(1000), costs(10_000)
    print("\n| | 1,000 cases | 10,000 cases | growth in time | in memory |\n|---|--:|--:|--:|--:|")
    for command, few in small.items():
        many = large[command]
        cells = (f"{cost.seconds:.1f} s, {cost.megabytes:.0f} MB" for cost in (few, many))
        growth = f"{many.seconds / few.seconds:.1f}× | {many.megabytes / few.megabytes:.1f}×"
        print(f"| `{command}` | {' | '.join(cells)} | {growth} |")


if __name__ == "__main__":
    main()
