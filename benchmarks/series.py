"""How long a series of 100,000 points takes to judge and to report, and how large its page is."""

from pathlib import Path

import yaml

from common import PERFSTUDY, measure, scratch


def main() -> None:
    with scratch():
        metric = {"pattern": r"^(?P<step>\d+) (?P<value>\S+)$", "by": "step", "unit": "s"}
        program = "awk 'BEGIN { srand(); for (n = 1; n <= 100000; n++) print n, 1 + rand() }'"
        Path("app.yaml").write_text(yaml.safe_dump({"run": program, "metrics": {"step_time": metric}}))
        Path("s.yaml").write_text("application: app.yaml\nrepeats: 3\n")
        measure(PERFSTUDY, "run", "s.yaml")
        run = next(Path("results/store/local/runs").iterdir())
        print("judging one run:", measure(PERFSTUDY, "read", "--application", "app.yaml", run))
        (page := Path("results/s/report.html")).unlink()
        print("the report of three:", measure(PERFSTUDY, "report", "s.yaml"))
        print(f"its page: {page.stat().st_size / 1e6:.2f} MB")


if __name__ == "__main__":
    main()
