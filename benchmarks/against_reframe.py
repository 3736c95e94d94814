"""One study in perfstudy and in ReFrame, in the same go.

    python benchmarks/against_reframe.py PATH_OF_REFRAME [CASES] [ROUNDS]

ReFrame is tuned: it polls 1,000 times a second, logs at the level `info`, and builds once, in a fixture.
"""

import os
import shutil
import sys
from pathlib import Path
from statistics import median

from common import PERFSTUDY, measure, scratch, write_study

TEST = """\
import reframe as rfm
import reframe.utility.sanity as sn

class Build(rfm.CompileOnlyRegressionTest):
    sourcepath = "twice.c"
    executable = "twice"

@rfm.simple_test
class Twice(rfm.RunOnlyRegressionTest):
    valid_systems = valid_prog_environs = ["*"]
    sourcesdir = None
    size = parameter(range(1, CASES + 1))
    binary = fixture(Build, scope="environment")

    @run_before("run")
    def command(self):
        self.executable = f"{self.binary.stagedir}/twice"
        self.executable_opts = [str(self.size)]

    @sanity_function
    def ran(self):
        return sn.assert_found("result", self.stdout)

    @performance_function("")
    def result(self):
        return sn.extractsingle(r"result: (\\d+)", self.stdout, 1, int)
"""
SETTINGS = """\
site_configuration = {"logging": [{
    "level": "info",
    "handlers": [{"type": "file", "name": "reframe.log", "level": "info", "append": False}],
}]}
"""


def one_round(reframe: str, cases: int) -> dict[str, tuple[float, float]]:
    def both(count: int, ours: str, theirs: str) -> tuple[float, float]:
        write_study(count)
        Path("test.py").write_text(TEST.replace("CASES", str(count)))
        rival = measure(reframe, "-C", "settings.py", "-c", "test.py", theirs)
        return measure(PERFSTUDY, ours, "s.yaml").seconds, rival.seconds

    with scratch() as folder:
        os.environ |= {"RFM_POLL_RATE_MAX": "1000", "RFM_POLL_RATE_MIN": "1000"}
        os.environ["RFM_REPORT_FILE"] = str(folder / "report.json")
        Path("settings.py").write_text(SETTINGS)
        return {
            "plan, against `reframe -l`": both(cases, "plan", "-l"),
            "from nothing, with our report": both(cases, "run", "-r"),
            "the same command again": both(cases, "run", "-r"),
            "with one more value": both(cases + 1, "run", "-r"),
        }


def main(reframe: str, cases: str = "1000", rounds: str = "3") -> None:
    found = [
        one_round(str(Path(shutil.which(reframe) or reframe).absolute()), int(cases))
        for _ in range(int(rounds))
    ]
    print(f"| {cases} cases | perfstudy, s | ReFrame, s | ratio |\n|---|--:|--:|--:|")
    for name in found[0]:
        ours, theirs = (median(times) for times in zip(*(each[name] for each in found), strict=True))
        print(f"| {name} | {ours:.2f} | {theirs:.2f} | {ours / theirs:.2f} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
