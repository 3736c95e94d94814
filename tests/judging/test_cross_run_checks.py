"""Series from their repeats to the report, and answers that are held to the baseline's."""

import pytest

import perfstudy
from perfstudy import report
from perfstudy.results.collect import collect
from support.stores import TIME, MadeUpStudy, around

CURVE = {
    "latency": {"pattern": r"^(?P<bytes>\d+) (?P<value>\S+)$", "by": "bytes", "unit": "us", "better": "lower"}
}
ENERGY = {**TIME, "energy": {"pattern": r"^energy (\S+)"}}
SAME_ENERGY = [{"metric": "energy", "near": "baseline", "tolerance": "1e-9"}]


def tables(*values, repeats=3):
    rows = [around(value, repeats) for value in values]
    return ["".join(f"{2**n} {row[repeat]}\n" for n, row in enumerate(rows)) for repeat in range(repeats)]


def statuses(results):
    return [run.status for run in results.runs]


@pytest.mark.parametrize(("count", "status"), [(None, "unreadable"), ("any", "passed")])
def test_a_repeat_with_fewer_points_than_the_others_is_cut_off(tmp_path, count, status):
    made = MadeUpStudy(tmp_path, metrics={"latency": CURVE["latency"] | {"count": count}})
    results = made.case([1] * 3, log=[*tables(1, 2, 3)[:2], "1 1\n2 2\n"]).results()
    assert statuses(results) == ["passed", "passed", status]
    assert ("none at bytes=4" in results.runs[2].outcome.reason) == (count is None)


@pytest.fixture(scope="module")
def curves(tmp_path_factory):
    """The output folder and the findings of three cases with a series."""
    reference = {"metric": "latency", "at": "4", "value": 4.5, "tolerance": "0", "when": {"by": ["a", "b"]}}
    made = MadeUpStudy(tmp_path_factory.mktemp("curves"), metrics=CURVE, references=[reference])
    made.case([1] * 3, log=tables(1, 2, 4), by="a").case([1] * 3, log=tables(2, 3, 8), by="b")
    return made.folder, " ".join(report.write(made.case([1] * 3, log=tables(5, 5), by="c").results()))


@pytest.mark.parametrize(
    "words",
    [
        "by=b has a latency at bytes=4 of 8.00 us, against 4.50 us",
        "latency of by=c ends at bytes=2, after 2 of the 3 points of by=a",
        "ranges from 1.00 us at bytes=1 to 4.00 us at bytes=4. Beyond noise, by=a leads at 2 of the 2 points",
    ],
)
def test_the_findings_of_a_series(curves, words):
    assert words in curves[1]


def test_a_series_has_a_table_of_its_own(curves):
    loaded = perfstudy.load(curves[0])
    series = loaded["series"]
    assert list(series)[-9:] == ["metric", "unit", "by", "at", "n", "median", "low", "high", "status"]
    row = series[series["by.variable"] == "b"].iloc[-1]
    assert list(row[["by", "at", "n", "median"]]) == ["bytes", 4, 3, 8] and row.low < 7.93 < 8.07 < row.high
    assert "latency" not in loaded["runs"]


def test_a_series_is_drawn(curves):
    assert "app: latency by bytes" in (curves[0] / "report.html").read_text()


def test_compare_judges_each_point_and_misses_none(project, command):
    for name, values in {"a": (1, 2, 4, 8), "b": (1, 2, 8)}.items():
        made = MadeUpStudy(project.folder / name, metrics=CURVE)
        report.write(made.case([1] * 5, log=tables(*values, repeats=5)).results())
    done = command("compare", "a/demo", "b/demo", "--json", "--fail-on-regression", code=1)
    assert [(each["at"], each["verdict"]) for each in done.json()["cases"]] == [
        ("1", "same"),
        ("2", "same"),
        ("4", "worse"),
        ("8", "lost"),
    ]
    assert "latency at 2 points" in command("compare", "a/demo", "b/demo").out


def test_an_answer_is_held_to_that_of_the_cases_own_baseline(tmp_path):
    made = MadeUpStudy(
        tmp_path, metrics=ENERGY, checks=SAME_ENERGY, baseline={"ranks": "1"}, derived=["local"]
    )
    for size, ranks, answer in [(1, 1, 5), (1, 2, 5 + 1e-10), (2, 1, 7), (2, 2, 5)]:
        made.case([1], log=f"energy {answer}", size=size, ranks=ranks, local=size / ranks)
    results = made.results()
    assert statuses(results) == ["passed", "passed", "passed", "wrong"]
    assert results.runs[3].outcome.reason == "energy is 5, not within 1e-9 of the 7 of its baseline, ranks=1"
    assert statuses(collect(results.folder, results.manifests, {"ranks": ["2"]})) == ["passed", "wrong"]
    report.write(results)
    speedups = perfstudy.load(made.folder)["summary"].dropna(subset="speedup")
    assert set(speedups["metric"]) == {"time", "wall_time"}


@pytest.mark.parametrize(
    ("of_baseline", "status"), [("failed", "unreadable"), ("pending", "pending"), (None, "unreadable")]
)
def test_without_its_baselines_answer_no_run_passes(tmp_path, of_baseline, status):
    made = MadeUpStudy(tmp_path, metrics=ENERGY, checks=SAME_ENERGY, baseline={"opt": "O0"})
    made.case([1], log="energy 1", opt="O3")
    if of_baseline:
        made.case([1], of_baseline, opt="O0")
    assert statuses(made.results())[0] == status
