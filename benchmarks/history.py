"""How long `history` takes for 400 series, by the number of nights."""

import csv
import json
import random
from datetime import date, timedelta
from pathlib import Path

from common import PERFSTUDY, measure, scratch

HEADER = (
    "machine application metric unit n median low high better campaign measured commit conditions at status"
)
CONDITIONS = json.dumps({"cpu": "Some CPU", "kernel": "6.1.0", "compiler": "gcc (Debian 12.2.0-14) 12.2.0"})


def write_history(nights: int) -> None:
    """Each series scatters by 5 %, and every tenth has a step."""
    chance = random.Random(1)
    with Path("results/s/history.csv").open("w") as file:
        (writer := csv.writer(file)).writerow(HEADER.split())
        for night in range(nights):
            time = f"{date(2020, 1, 1) + timedelta(night)}T02:00:00.000Z"
            for point in range(400):
                median = chance.lognormvariate(0, 0.05) * (2 if point % 10 == 0 and night > nights / 2 else 1)
                numbers = [3, median, 0.97 * median, 1.03 * median, "lower"]
                writer.writerow(
                    ["local", "a", "time", "s", *numbers, time, time, "", CONDITIONS, point, "passed"]
                )


def main() -> None:
    with scratch():
        Path("s.yaml").write_text("application: {name: a, run: 'true'}\n")
        Path("results/s").mkdir(parents=True)
        for years in (1, 4):
            write_history(365 * years)
            print(f"{years} × 365 nights:", measure(PERFSTUDY, "history", "s.yaml"))
            print(Path("printed").read_text().splitlines()[-1])


if __name__ == "__main__":
    main()
