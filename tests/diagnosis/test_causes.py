"""Causes, from profiles whose right answer is known. They are made up, so no load can change them."""

from dataclasses import replace

import pytest
from pytest import approx

from perfstudy import readers
from perfstudy.analysis.analysis import Analysis
from perfstudy.analysis.findings import Topic, findings_of
from perfstudy.readers import Profile, Region
from perfstudy.readers.profile import Loop, RankTime, SourceLine, Work
from perfstudy.report.wording import text_of
from support.stores import MadeUpStudy, around

GOMP, APP = "(/lib/libgomp.so.1)", "(/build/app)"
MAIN, WORKER = [f"main {APP}"], [f"[unknown] {GOMP}", "start_thread (/lib/libc.so.6)"]
SPINNING = [f"[unknown] {GOMP}"]


def region(name, thread, number=0):
    return [f"{name}._omp_fn.{number} {APP}", *(WORKER if thread else [f"GOMP_parallel {GOMP}", *MAIN])]


@pytest.fixture
def recorded(tmp_path):
    """Read perf's stacks of threads, each of which is a list of seconds and their frames."""

    def read(*threads):
        lines = []
        for thread, phases in enumerate(threads, 100):
            stacks = [frames for seconds, frames in phases for _ in range(round(seconds * 500))]
            for tick, frames in enumerate(stacks):
                if frames:
                    lines += [f"app {thread} {1 + tick / 500:.6f}: 2000000 cpu-clock:"]
                    lines += [*(f"\t1234 {frame}" for frame in frames), ""]
        (tmp_path / "perf.0.stacks").write_text("\n".join([*lines, ""]))
        return readers.read("perf", tmp_path / "perf.0.stacks")

    return read


@pytest.fixture
def study(tmp_path):
    return MadeUpStudy(tmp_path / "results")


def add(study, profile, scatter=0.01, **values):
    seconds = max((time.elapsed for time in profile.rank_times), default=1)
    return study.case(around(seconds, scatter=scatter), **values).case(
        [seconds], tool="t", profile=profile, **values
    )


def causes(study):
    found = findings_of(Analysis(study.results()))
    return {each.cause: each for each in found if each.topic is Topic.CAUSE}


def counters(study):
    return {each.name: each.value for each in Analysis(study.results()).profiles[-1].counters}


def ranks(*times):
    calls = Region("mpi", "MPI_Allreduce", sum(time.in_mpi for time in times), 10)
    return Profile((calls,), rank_times=times)


def test_a_rank_without_work_is_imbalance_and_not_communication(study):
    add(study, ranks(RankTime(4, 0.1), RankTime(4, 3.9)), ranks=2)
    (cause,) = causes(study).values()
    assert (cause.cause, cause.facts["ranks"], cause.facts["gain"]) == (
        "rank-imbalance",
        [1, 0],
        approx(4 / 2.1),
    )
    expected = {"load_balance": 2 / 3.9, "communication_efficiency": 3.9 / 4, "parallel_efficiency": 0.5}
    assert {name: counters(study)[name] for name in expected} == approx(expected)


@pytest.mark.parametrize(
    ("times", "expected"),
    [
        ([RankTime(2, 1), RankTime(2, 1)], ["communication"]),
        ([RankTime(2, 0, in_io=1), RankTime(2, 1)], ["io"]),
        ([RankTime(2, 0, queued=0.5), RankTime(2, 1)], []),
        ([RankTime(2, 0.6, queued=0.3), RankTime(2, 0.6, queued=0.3)], []),
        ([RankTime(2, 0, queued=0.5, crowding=(2, 1)), RankTime(2, 1, queued=0.5)], ["oversubscribed"]),
        ([RankTime(0.1, 0), RankTime(0.1, 0.09)], []),
    ],
    ids=["all wait", "one writes", "one has no core", "a busy host", "two on a core", "too short"],
)
def test_what_ranks_wait_for(study, times, expected):
    assert [*causes(add(study, ranks(*times), ranks=2))] == expected


def test_a_cause_below_the_scatter_of_the_repeats_is_not_claimed(study):
    assert not causes(add(study, ranks(RankTime(2, 0), RankTime(2, 0.6)), scatter=0.3, ranks=2))


@pytest.mark.parametrize(
    ("seconds", "queued", "expected"), [(0.5, 0, ["communication"]), (1.4, 0, []), (0.5, 0.12, [])]
)
def test_one_slow_repeat_hides_a_cause_only_in_a_slow_or_busy_profile(study, seconds, queued, expected):
    profile = ranks(*[RankTime(seconds, seconds / 4, queued=queued)] * 2)
    study.case([1.44, 0.49, 0.48], ranks=2).case([seconds], tool="t", profile=profile, ranks=2)
    assert [*causes(study)] == expected


@pytest.mark.parametrize(("count", "expected"), [(2, ["communication"]), (16, [])])
def test_few_ranks_cannot_wait_as_long_by_chance_as_many(study, count, expected):
    add(study, ranks(*[RankTime(2, 0.6)] * count), scatter=0.25, ranks=count)
    assert [*causes(study)] == expected


def test_a_rank_without_work_stands_out_from_that_scatter(study):
    add(study, ranks(RankTime(2, 0), RankTime(2, 1.9)), scatter=0.3, ranks=2)
    assert [*causes(study)] == ["rank-imbalance"]


def test_noise_does_not_explain_a_function_that_one_rank_runs_alone(study):
    works = Work({"solve": 1.4, "draw": 0.6}, {}, {}), Work({"solve": 1.4}, {}, {})
    add(study, ranks(RankTime(2, 0, work=works[0]), RankTime(2, 0.6, work=works[1])), scatter=0.3, ranks=2)
    assert "sharing the work of `draw`" in text_of(causes(study)["rank-imbalance"])


def test_another_readers_ranks_count_too(study):
    solve = Region("cpu", "solve", 4, by_rank=(3, 1))
    add(study, Profile((solve, Region("mpi", "MPI_Wait", 2, by_rank=(0, 2)))), ranks=2)
    assert causes(study)["rank-imbalance"].facts["region"] == "solve"
    assert counters(study)["load_balance"] == approx(2 / 3)


@pytest.mark.parametrize(
    "waiting",
    [SPINNING + WORKER, ["do_spin (inlined)", *SPINNING, *WORKER], None],
    ids=["spinning", "with debugging information", "asleep"],
)
def test_a_serial_section_however_the_others_wait(study, recorded, waiting):
    first = [(1, [f"setup {APP}", *MAIN]), (1, region("solve", 0))]
    add(study, recorded(first, *[[(1, waiting), (1, region("solve", 1))]] * 3), threads=4)
    (cause,) = causes(study).values()
    assert (cause.cause, cause.facts["region"], cause.facts["gain"]) == ("serial", "setup", approx(1.6, 0.01))
    assert (counters(study)["serial_share"], counters(study)["thread_balance"]) == approx((0.2, 1))


CUT = "[unknown] ([unknown])"  # where perf's copy of the stack ends, as it does below a large array


def test_a_serial_section_whose_stacks_are_cut_short(study, recorded):
    in_main = [f"main._omp_fn.0 {APP}", CUT]
    first = [(1, [f"setup {APP}", CUT]), (0.9, in_main)]
    wrapper = [(0.03, ["dl_main (/lib/ld-linux.so.2)", "_start (/lib/ld-linux.so.2)"])]
    add(study, recorded(wrapper, first, *[[(1, None), (1, in_main)]] * 3), threads=4)
    assert [(name, each.facts["region"]) for name, each in causes(study).items()] == [("serial", "setup")]


def test_a_library_without_callers_counts_for_the_function_around_it(recorded):
    save, alone = (0.1, [f"save {APP}", *MAIN]), (1, ["deflate (/lib/libz.so.1)"])
    (time,) = recorded([save, alone, save, alone, (0.1, [f"solve {APP}", *MAIN])]).rank_times
    assert time.work.functions == approx({"save": 1.2, "deflate": 1, "solve": 0.1})


def test_parallel_work_whose_stacks_are_cut_short_is_not_serial(study, recorded):
    threads = [[(1, [f"solve {APP}", CUT]), (1, region("tidy", thread))] for thread in range(4)]
    assert not causes(add(study, recorded(*threads), threads=4))


@pytest.mark.parametrize(("other", "name"), [("down", "up"), ("up", "up, region 1")])
def test_two_uneven_loops_do_not_cancel(study, recorded, other, name):
    first = [(1, region("up", 0)), (1, SPINNING + MAIN), (1.8, region(other, 0, 1))]
    second = [(2, region("up", 1)), (1, region(other, 1, 1)), (0.8, SPINNING + WORKER)]
    (cause,) = causes(add(study, recorded(first, second), threads=2)).values()
    assert (cause.cause, cause.facts["region"]) == ("thread-imbalance", name)
    assert counters(study)["thread_balance"] == approx(2.9 / 3.8)


@pytest.mark.parametrize("flaw", ["serial", "thread-imbalance", "contention", None])
def test_sixteen_threads_of_slightly_unlike_speed(study, recorded, flaw):
    def phases(thread):
        seconds = {"thread-imbalance": ((thread + 1) / 16) ** 2, "contention": 2}.get(flaw, 0.5)
        setup = [(0.5, None if thread else [f"setup {APP}", *MAIN])] if flaw == "serial" else []
        return [*setup, (seconds * (1 + thread % 5 / 50), region("solve", thread))]

    if flaw in ("contention", None):
        add(study, recorded([(8, region("solve", 0))]), threads=1)
    add(study, recorded(*map(phases, range(16))), threads=16)
    assert [*causes(study)] == ([flaw] if flaw else [])


def test_no_cause_says_how_little_of_the_time_its_samples_cover(study, recorded):
    profile = recorded([(0.5, [f"solve {APP}", *MAIN]), (1, None), (0.5, [f"solve {APP}", *MAIN])])
    loop = Loop("solve", 1, 256, 64, True, (SourceLine("solve", "/src/a.c", 7),), ("-O3",))
    found = findings_of(Analysis(add(study, replace(profile, loops=(loop,))).results()))
    (text,) = (text_of(each) for each in found if each.topic is Topic.NO_CAUSE)
    assert "samples cover only 50 % of it" in text


def test_threads_without_openmp_are_not_serial(study, recorded):
    first, second = [(2, [f"solve {APP}", *MAIN])], [(2, [f"solve {APP}", WORKER[-1]])]
    assert not causes(add(study, recorded(first, second), threads=2))


@pytest.mark.parametrize(("plain", "expected"), [(2, ["contention"]), (1, [])])
def test_balanced_threads_that_slow_each_other_in_the_repeats_too(study, recorded, plain, expected):
    add(study, recorded([(2, region("count", 0))]), threads=1)
    slow = recorded([(2, region("count", 0))], [(2, region("count", 1))])
    study.case(around(plain), threads=2).case([2], tool="t", profile=slow, threads=2)
    assert [*causes(study)] == expected
    parts = Analysis(study.results()).diagnoses[-1].parts
    assert sum(parts.values()) == approx(1)
    assert parts["growth of the work"] == approx(0.5 if expected else 0, abs=0.02)


def test_noisy_repeats_do_not_shrink_the_gain_of_contention(study, recorded):
    add(study, recorded([(1, region("count", 0))]), scatter=0.15, threads=1)
    add(study, recorded([(3, region("count", 0))], [(3, region("count", 1))]), scatter=0.15, threads=2)
    assert causes(study)["contention"].facts["gain"] == approx(6, rel=0.02)


def test_the_gain_of_contention_is_a_bound_although_it_slows_threads_unevenly(study, recorded):
    add(study, recorded([(1, region("count", 0))]), threads=1)
    add(study, recorded([(4, region("count", 0))], [(3.5, region("count", 1))]), threads=2)
    assert causes(study)["contention"].facts["gain"] == approx(7.5, rel=0.02)


@pytest.mark.parametrize(("fastest", "expected"), [(0.65, ["contention"]), (0.27, [])])
def test_contention_that_varies_is_named_if_every_repeat_has_it(study, recorded, fastest, expected):
    add(study, recorded([(0.5, region("count", 0))]), threads=1)
    slow = recorded([(2, region("count", 0))], [(2, region("count", 1))])
    study.case([fastest, 1.98, 2.42], threads=2).case([2], tool="t", profile=slow, threads=2)
    assert [*causes(study)] == expected


def test_threads_that_queue_for_a_lock_need_no_sweep(study, recorded):
    threads = (
        [(1, region("add", n)), (1, [f"GOMP_critical_start {GOMP}", *region("add", n)])] for n in (0, 1)
    )
    assert "wait for a lock" in text_of(causes(add(study, recorded(*threads), threads=2))["contention"])


@pytest.mark.parametrize(
    ("changes", "is_claimed"),
    [({}, True), ({"vector_bits": None}, False), ({"walks_memory": False}, False), ({"flags": ()}, False)],
    ids=["scalar", "unknown", "a recurrence", "installed"],
)
def test_a_scalar_loop_comes_with_the_setting_to_try(study, recorded, changes, is_claimed):
    loop = Loop("solve", 1, 0, 64, True, (SourceLine("solve", "/src/a.c", 7),), ("-O1",))
    profile = recorded([(1, [f"solve {APP}", *MAIN])])
    add(study, replace(profile, loops=(replace(loop, **changes),), cpu_vector_bits=256), opt="-O1 -DX")
    texts = [*map(text_of, causes(study).values())]
    assert len(texts) == is_claimed
    for text in texts:
        assert "`a.c:7`" in text and "4.00×" in text and "--set opt='-O3 -march=native -DX'" in text


def with_a_loop(study, recorded, file, bits, *flags):
    loop = Loop("solve", 1, bits, 64, True, (SourceLine("solve", file, 7),), flags)
    profile = replace(recorded([(1, [f"solve {APP}", *MAIN])]), loops=(loop,), cpu_vector_bits=256)
    return " ".join(map(text_of, findings_of(Analysis(add(study, profile).results()))))


@pytest.mark.parametrize(("file", "directive"), [("a.c", "`#pragma omp simd`"), ("a.F90", "`!$omp simd`")])
def test_a_directive_is_in_the_loops_language(study, recorded, file, directive):
    assert directive in with_a_loop(study, recorded, file, 0, "-O3")


@pytest.mark.parametrize(("target", "is_advised"), [("x86-64", True), ("znver3", False)])
def test_flags_are_advised_only_where_they_hold_the_vectors_back(study, recorded, target, is_advised):
    assert ("narrower" in with_a_loop(study, recorded, "a.c", 128, "-O3", f"-march={target}")) == is_advised
