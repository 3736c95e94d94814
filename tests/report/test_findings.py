"""Each kind of finding, on data that bears it and on data that does not."""

import random
from dataclasses import replace

import pytest

from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.findings import Topic, findings_of
from perfstudy.readers import Counter, Profile
from perfstudy.readers.profile import Loop
from perfstudy.report.wording import lines_of, text_of
from support.examples import kernel, sampled, timed_mpi
from support.stores import RATE, TIME, around, grid


def two(study, first, second, status="passed", **rules):
    return study(**rules).case(first, size=1).case(second, status, size=2)


def on_nodes(study, *nodes):
    made = study()
    for k, (node, seconds) in enumerate(zip(nodes, (1, 1.3), strict=True), 1):
        made.case(around(seconds), k=k, notes={"job_id": 1, "node": node})
    return made


def by_block(study, wrong_from):
    made = study()
    for block in (32, 64, 128, 256):
        for variant in "ab":
            made.case(around(1), "wrong" if block >= wrong_from else "passed", nproma=block, variant=variant)
    return made


def reference(study, value):
    return study(metrics=RATE, references=[{"value": 100}]).case(around(value))


def expecting(study, status):
    expect = [{"when": {"size": "2"}, "status": "wrong", "why": "a known bug"}]
    return two(study, around(1), around(2), status, expect=expect)


def scaled(study, *seconds):
    made = study(baseline={"ranks": "1"})
    for power, value in enumerate(seconds):
        made.case(around(value), ranks=2**power)
    return made


def variants(study, **rules):
    return study(**rules).case(around(2), size=1).case(around(1), size=2).case(around(4), size=3)


def machines(study, size):
    study(machine="old").case(around(2), size=1).save()
    return study(machine="new").case(around(1), size=size)


def profiled(study, profile, seconds=1.0, ranks=2):
    return study().case(around(1), ranks=ranks).case([seconds], tool="perf", profile=profile, ranks=ranks)


def compilers(study, second):
    made = study().case(around(1))
    record = sorted(made.results_folder.glob("store/*/runs/*/record"))[0]
    record.write_text(record.read_text().replace("gcc 13", second))
    return made


def warned(study, warnings):
    made = study().case([1])
    made.head["warnings"] = warnings
    return made


def curves(study, *logs):
    made = study(metrics={"t": {"pattern": r"^(?P<n>\d) (?P<value>\d)$", "by": "n"}})
    for size, log in enumerate(logs):
        made.case([1], log=log, size=size)
    return made


def used(study, *cases):
    """Each case is its seconds, its variables and its counters."""
    made = study()
    for seconds, variables, counters in cases:
        profile = Profile(counters=tuple(Counter("", *pair) for pair in {"max_rss": 1, **counters}.items()))
        made.case(around(seconds), **variables).case([seconds], tool="usage", profile=profile, **variables)
    return made


def commits(study, *seconds):
    made = study(commit_variable="rev", commits={name: f"make {name}" for name in "abc"})
    for name, value in zip("abc", seconds, strict=True):
        made.case(around(value), rev=name)
    return made


def crossed(study, by_block):
    made = study()
    for case in grid(block=[1, 2, 4], variant="ab"):
        made.case(around(by_block ** case["block"]), **case)
    return made


def with_memory(study, first, second, **rules):
    made = study(
        metrics={**TIME, "memory": {"pattern": r"^memory (\S+)", "unit": "GB", "better": "lower"}}, **rules
    )
    return made.case(around(1), log=f"memory {first}", size=1).case(around(2), log=f"memory {second}", size=2)


SEARCH = {"budget": 2, "wave": 1, "repeats": 1, "combinations": 9}
NOISY = [1.0, 1.1, 1.2, 0.9, 0.95]


# What the finding says, a study where it must appear, and one where it must not.
def halving(study, count):
    made = study(predict={"ranks": ["16"]})
    for power in range(count):
        made.case(around(8 / 2**power), ranks=2**power)
    return made


def adopted(study, status):
    made = study()
    for size in (1, 2):
        made.case([1], status, notes={"adopted": f"old/{size}.log"}, size=size)
    return made


FINDINGS = {
    Topic.PREDICTION: (
        "not a measurement: at ranks=16, time would be about 0.500 s",
        lambda s: halving(s, 4),
        lambda s: halving(s, 3),
    ),
    Topic.NO_PREDICTION: ("it needs 4 measured points", lambda s: halving(s, 3), lambda s: halving(s, 4)),
    Topic.UNREAD_FILES: (
        "old/1.log and old/2.log",
        lambda s: adopted(s, "unreadable"),
        lambda s: adopted(s, "passed"),
    ),
    Topic.BEST: (
        "size=1 is the best of 2 correct cases: its time is 1.00 s, 2.00× faster",
        lambda s: two(s, around(1), around(2)),
        lambda s: two(s, [1, 1], [2, 2]),
    ),
    Topic.PLACEMENT: (
        "the 2 threads of rank 0 share 1 core of a",
        lambda s: s().case([1], threads=2, notes={"placement": "0 a 0,8 0-0 -"}),
        lambda s: s().case([1], threads=2, notes={"placement": "0 a 0-1 0-1 -"}),
    ),
    Topic.NODES: (
        "ran on a and k=2 on b",
        lambda s: on_nodes(s, "a", "b"),
        lambda s: on_nodes(s, "a", "a"),
    ),
    Topic.NO_WINNER: (
        "cannot be told apart",
        lambda s: two(s, NOISY, around(1.05)),
        lambda s: two(s, around(1), around(2)),
    ),
    Topic.RESULT: (
        "is 2.00 s (the median of 5",
        lambda s: s().case(around(2)),
        lambda s: s().case(around(2), "wrong"),
    ),
    Topic.FAST_BUT_WRONG: (
        "size=2 would have won",
        lambda s: two(s, around(2), around(1), "wrong"),
        lambda s: two(s, around(1), around(2), "wrong"),
    ),
    Topic.FAILURE: (
        "Every case with nproma ≥ 128 is wrong",
        lambda s: by_block(s, 128),
        lambda s: expecting(s, "wrong"),
    ),
    Topic.WORKING: (
        "Every case with nproma ≤ 64 passes",
        lambda s: by_block(s, 128),
        lambda s: by_block(s, 999),
    ),
    Topic.EXPECTED_FAILURE: (
        "as expected: a known bug",
        lambda s: expecting(s, "wrong"),
        lambda s: expecting(s, "failed"),
    ),
    Topic.UNEXPECTED_PASS: (
        "the study expects otherwise",
        lambda s: expecting(s, "passed"),
        lambda s: expecting(s, "wrong"),
    ),
    Topic.UNFINISHED: (
        "5 of 10 runs have not finished",
        lambda s: two(s, around(1), around(2), "pending"),
        lambda s: two(s, around(1), around(2), "failed"),
    ),
    Topic.REFERENCE_MISSED: (
        "80.0 GB/s, against 100 GB/s",
        lambda s: reference(s, 80),
        lambda s: reference(s, 150),
    ),
    Topic.REFERENCE_MET: (
        "95.0 GB/s, against 100 GB/s",
        lambda s: reference(s, 95),
        lambda s: reference(s, 80),
    ),
    Topic.BASELINE: (
        "Against size=1, size=2 is 2.00× faster",
        lambda s: variants(s, baseline={"size": "1"}),
        variants,
    ),
    Topic.MACHINES: ("Against new, old is 2.00× slower", lambda s: machines(s, 1), lambda s: machines(s, 2)),
    Topic.SCALING_FALLS: (
        "falls off at 4 ranks: the efficiency is 50 %",
        lambda s: scaled(s, 8, 4, 4),
        lambda s: scaled(s, 8, 4, 2.2),
    ),
    Topic.SCALING: (
        "speeds up 4.00×, an efficiency of 100 %.",
        lambda s: scaled(s, 8, 4, 2),
        lambda s: scaled(s, 8, 4, 4),
    ),
    Topic.NOISE: (
        "(0.900 to 1.20 s). About 37 repeats",
        lambda s: s().case(NOISY),
        lambda s: s().case(around(1)),
    ),
    Topic.MIXED: (
        "differ in their compiler",
        lambda s: compilers(s, "gcc 14"),
        lambda s: compilers(s, "gcc 13"),
    ),
    Topic.HOTSPOT: ("`solve` takes 80 %", lambda s: profiled(s, sampled()), lambda s: profiled(s, None)),
    Topic.ROOFLINE: (
        "75 % of the DRAM roof",
        lambda s: profiled(s, kernel(1500)),
        lambda s: profiled(s, sampled()),
    ),
    Topic.MPI: (
        "MPI takes 30 %",
        lambda s: profiled(s, timed_mpi(0.3, 0.3)),
        lambda s: profiled(s, timed_mpi(0.3), ranks=1),
    ),
    Topic.CAUSE: (
        "for 0.900 s, and rank 1 for 0.400 s. In balance, the run would be at most 1.33× as fast",
        lambda s: profiled(s, timed_mpi(0.1, 0.6)),
        lambda s: profiled(s, timed_mpi(0.03, 0.05)),
    ),
    Topic.NO_CAUSE: (
        "in the ranks of app. One that costs less than 10 % of the time would not show there.",
        lambda s: profiled(s, timed_mpi(0.03, 0.05)),
        lambda s: profiled(s, None),
    ),
    Topic.BUILD: (
        "is not optimised: 80 % of the time",
        lambda s: profiled(s, replace(sampled(), loops=(Loop("solve", 0.8, 0, flags=("-O0",)),))),
        lambda s: profiled(s, replace(sampled(), loops=(Loop("solve", 0.8, 0, flags=("-O2",)),))),
    ),
    Topic.LEFT_OUT: (
        "since perf cannot record here",
        lambda s: profiled(s, Profile(left_out=("no-perf",))),
        lambda s: profiled(s, sampled()),
    ),
    Topic.NO_ROOFLINE: (
        "Give it the metrics `flops` and `bytes`",
        lambda s: s(node={"peak_gflops": 100}).case(around(1)),
        lambda s: s().case(around(1)),
    ),
    Topic.OVERHEAD: (
        "takes 3.00× as long",
        lambda s: profiled(s, sampled(), 3),
        lambda s: profiled(s, sampled(), 1.1),
    ),
    Topic.SKIPPED: (
        "vtune was skipped: no driver",
        lambda s: s().case([1], "skipped", "no driver", tool="vtune"),
        lambda s: s().case([1], tool="vtune"),
    ),
    Topic.SERIES: (
        "t ranges from 5.00 at n=1 to 7.00 at n=2",
        lambda s: curves(s, "1 5\n2 7"),
        lambda s: curves(s, ""),
    ),
    Topic.SHORT_SERIES: (
        "size=1 ends at n=1",
        lambda s: curves(s, "1 5\n2 7", "1 5"),
        lambda s: curves(s, "1 5\n2 7", "3 5"),
    ),
    Topic.OUTLIERS: (
        "1 of 9 points stands out from a t of about 5.00: n=4 (9.00)",
        lambda s: curves(s, "\n".join(f"{n} {9 if n == 4 else 5}" for n in range(9))),
        lambda s: curves(s, "\n".join(f"{n} {n}" for n in range(9))),
    ),
    Topic.CONCURRENT: (
        "was on for 1 run",
        lambda s: s().case([1], notes={"concurrent": "true"}),
        lambda s: s().case([1]),
    ),
    Topic.IDLE_THREADS: (
        "a rank kept 1.00 cores busy",
        lambda s: used(s, (1, {"threads": 4}, {"cpu_time": 1, "elapsed": 1})),
        lambda s: used(s, (1, {"threads": 4}, {"cpu_time": 3, "elapsed": 1})),
    ),
    Topic.MEMORY: (
        "1.0 GB in ranks=1, and 1.0 GB in ranks=4",
        lambda s: used(s, (1, {"ranks": 1}, {"max_rss": 1e9}), (1, {"ranks": 4}, {"max_rss": 1e9})),
        lambda s: used(s, (1, {"ranks": 1}, {"max_rss": 1e9}), (1, {"ranks": 4}, {"max_rss": 3e8})),
    ),
    Topic.ENERGY: (
        "mhz=1 is the most frugal case, with 200 J. The fastest, mhz=2, takes 300 J",
        lambda s: used(s, (1, {"mhz": 2}, {"energy": 300}), (2, {"mhz": 1}, {"energy": 200})),
        lambda s: used(s, (1, {"mhz": 2}, {"energy": 300}), (2, {"mhz": 1}, {"energy": 400})),
    ),
    Topic.STEP_WORSE: (
        "At c (make c), app is 2.00× slower",
        lambda s: commits(s, 1, 1, 2),
        lambda s: commits(s, 1, 1.02, 1),
    ),
    Topic.STEP_BETTER: (
        "At b (make b), app is 2.00× faster",
        lambda s: commits(s, 2, 1, 1),
        lambda s: commits(s, 1, 1, 2),
    ),
    Topic.SEARCH: (
        "Its best is try 2, size=2. Measured again 3 times, its time is 3.00 s",
        lambda s: two(s, [2], [1, 3, 3, 3], search=SEARCH),
        lambda s: two(s, [2], [1, 3, 3, 3]),
    ),
    Topic.VARIABLES: (
        "time depends on `block` (100 % of the variation, and 8.00× between its best and worst value).",
        lambda s: crossed(s, 2),
        lambda s: crossed(s, 1.001),
    ),
    Topic.GOAL_MISSED: (
        "After 5 repeats, the median of app is not known to ±5%",
        lambda s: s(repeats={"max": 5, "until": "5%"}).case(NOISY),
        lambda s: s(repeats={"max": 5, "until": "5%"}).case(around(1)),
    ),
    Topic.REGRESSION: (
        "Against size=1, size=3 is 2.00× slower",
        lambda s: variants(s, baseline={"size": "1"}),
        lambda s: variants(s, baseline={"size": "3"}),
    ),
    Topic.OTHER_METRIC: (
        "size=2 is by memory the best of 2",
        lambda s: with_memory(s, 9, 5),
        lambda s: with_memory(s, 5, 9),
    ),
    Topic.THIN_PROFILE: (
        "has 5 samples, too few",
        lambda s: profiled(s, replace(sampled(), samples=5)),
        lambda s: profiled(s, replace(sampled(), samples=500)),
    ),
    Topic.WARNING: ("an old PAPI", lambda s: warned(s, ["an old PAPI"]), lambda s: warned(s, [])),
}


def said(made, topic):
    return " ".join(text for own, text in lines_of(findings_of(Analysis(made.results()))) if own is topic)


@pytest.mark.parametrize("topic", Topic)
def test_it_appears_where_the_data_bears_it(study, topic):
    words, bearing, _ = FINDINGS[topic]
    assert words in said(bearing(study), topic)


@pytest.mark.parametrize("topic", Topic)
def test_it_is_absent_where_the_data_does_not(study, topic):
    assert said(FINDINGS[topic][2](study), topic) == ""


def in_groups(study, gains, repeats=5):
    made = study(rank_within=["p"])
    for p, gain in enumerate(gains):
        made.case(around(1, repeats), p=p, v="a").case(around(gain, repeats), p=p, v="b")
    return made


def sources(study):
    study(machine="old").case(around(1), notes={"commit": "a"}).save()
    return study(machine="new").case(around(1), notes={"commit": "b"})


def not_back(study):
    made = study().case([1])
    made.head["sent"] = {}
    return made


def weak(study):
    made = study(baseline={"ranks": "1"}, scaling="weak")
    return made.case(around(1), ranks=1).case(around(1.25), ranks=2)


# The sentences that the topics above do not show.
OTHER_SENTENCES = {
    "There are no runs to report.": lambda s: s(),
    "here has not reported on the study's present state. Its results here are of an earlier one.": not_back,
    "size=1 has the lowest time of 2 correct cases, 1.00 s, but 1 repeat cannot": lambda s: two(s, [1], [2]),
    "size=1 and size=2 are tied within 2 %, at a time of 1.00 s.": lambda s: two(
        s, around(1, 9, 0.001), around(1, 9, 0.001), repeats={"until": "winner"}
    ),
    "its time is -1.00 s, against 2.00 s for the next": lambda s: two(s, around(-1), around(2)),
    "v=a is the best in all 4 groups, one for each p, by 2.00× to 5.00×.": lambda s: in_groups(
        s, [2, 3, 4, 5]
    ),
    "In 2 of 4 groups (p=0 and p=1), the leaders cannot be told apart.": lambda s: in_groups(s, [1, 1, 2, 2]),
    "`repeats: 3` or more, which is lacking in all 4 groups": lambda s: in_groups(s, [2] * 4, repeats=2),
    "new and old ran different sources of app": sources,
    "In app, ranks 0 and 1 share GPU 0 of a.": lambda s: s().case(
        [1], ranks=2, gpus=2, notes={"placement": "0 a 0 0-0 0;1 a 1 1-1 0"}
    ),
    "From 1 to 2 ranks, app keeps a weak-scaling efficiency of 80 %.": weak,
}


@pytest.mark.parametrize("words", OTHER_SENTENCES)
def test_another_sentence(study, words):
    assert words in " ".join(map(text_of, findings_of(Analysis(OTHER_SENTENCES[words](study).results()))))


@pytest.mark.parametrize("topic", Topic)
def test_a_brief_text_is_part_of_the_whole(study, topic):
    for finding in findings_of(Analysis(FINDINGS[topic][1](study).results())):
        if finding.kind != "level":  # which is counted instead
            assert len(brief := text_of(finding, brief=True)) > 5 and brief in text_of(finding)


def test_a_speed_up_within_noise_is_called_so(study):
    made = study(baseline={"ranks": "1"}).case([1, 2, 3], ranks=1).case([0.6, 1.2, 2], ranks=2)
    assert "may speed up 1.67×, an efficiency of 83 %, but noise could explain that" in said(
        made, Topic.SCALING
    )


def test_mpi_share_and_imbalance_come_from_one_tool(study):
    made = profiled(study, timed_mpi(0.1, 0.6), seconds=3)
    made.case([1], tool="mpi", profile=timed_mpi(0.3, 0.3), ranks=2)
    assert "by the tool mpi" in said(made, Topic.MPI)
    assert "out of balance" not in said(made, Topic.CAUSE)


def test_failures_without_a_pattern_are_given_none(study):
    made = study()
    for size in range(12):
        made.case([1], "failed" if size % 3 == 0 else "passed", size=size)
    assert said(made, Topic.FAILURE).startswith("4 of 12 cases fail")


@pytest.fixture
def many_regressions(study):
    made = study(baseline={"rev": "r0"})
    for n, seconds in enumerate([1] * 7 + [2 + n for n in range(12)]):
        made.case(around(seconds), rev=f"r{n}")
    return made


def test_the_worst_regression_comes_first(many_regressions):
    first, *_ = findings_of(Analysis(many_regressions.results()))
    assert text_of(first) == "Against rev=r0, rev=r18 is 13.0× slower."


def test_no_regression_is_left_out(many_regressions):
    regressions = said(many_regressions, Topic.REGRESSION)
    assert all(f"rev=r{n} is {n - 5:.3g}" in regressions for n in range(7, 19))


def test_what_is_level_takes_one_line(many_regressions):
    assert said(many_regressions, Topic.BASELINE) == (
        "rev=r1, rev=r2, rev=r3, rev=r4, rev=r5 and rev=r6 are within noise of the baseline, rev=r0."
    )


def test_a_further_metric_that_is_worse_than_the_baselines_is_a_regression(study):
    made = with_memory(study, 50, 5, baseline={"size": "2"})
    assert said(made, Topic.REGRESSION) == "Against size=2, size=1 is 10.0× worse in memory."


def test_cases_from_one_distribution_stay_tied_and_a_slower_one_does_not(study):
    lost = 0
    for seed in range(10):
        chance, made = random.Random(seed), study(name=f"s{seed}")
        for size in range(31):
            made.case([chance.gauss(1.2 if size == 30 else 1, 0.02) for _ in range(3)], size=size)
        (ranking,) = Analysis(made.results()).rankings
        assert ranking.ranked[-1] not in ranking.leaders
        lost += len(ranking.leaders) < 30
    assert lost <= 1


def test_a_case_that_crashes_sometimes_does_not_win(study):
    made = two(study, around(2), around(1), ["passed"] * 3 + ["failed"] * 2)
    assert said(made, Topic.BEST) == ""
    assert "2 of its 5 repeats did not pass" in said(made, Topic.FAST_BUT_WRONG)


def test_one_run_among_noisy_ones_shows_neither_overhead_nor_imbalance(study):
    made = study().case([0.7, 1, 1.4], ranks=2).case([1.8], tool="mpi", profile=timed_mpi(0.1, 0.3), ranks=2)
    assert said(made, Topic.OVERHEAD) + said(made, Topic.CAUSE) == ""


@pytest.mark.parametrize(
    ("form", "short"),
    [
        ("-O3 -march=native -mtune=native -fopenmp-simd -fno-math-errno -f{}", '"… -ffast"'),
        ("/scratch/project_465000000/meshes/second_series/{}/mesh_of_the_wing.exo", "…/fast/…"),
    ],
)
def test_long_values_and_close_medians_are_told_apart(study, form, short):
    made = study()
    for name, seconds in [("slow", 100.4), ("fast", 100), ("fair", 100.2)]:
        made.case(around(seconds, scatter=1e-5), flags=form.format(name))
    assert said(made, Topic.BEST).startswith(
        f"flags={short} is the best of 3 correct cases: its time is 100.0 s"
    )


def test_a_failure_under_open_mpi_has_the_programs_last_words(study):
    rule = "-" * 74
    notices = (
        f"{rule}\n{text}\n{rule}\n"
        for text in ("Primary job  terminated normally, but", "mpiexec detected" + " \nthat" * 20)
    )
    made = study().case([1], "failed", log="step 1\nthe mesh has a hole\n" + "".join(notices))
    assert said(made, Topic.FAILURE) == "app fails: the program exited with code 1: the mesh has a hole."
