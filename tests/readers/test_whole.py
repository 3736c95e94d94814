"""A profile is of the whole program, with a known clock, or it is unreadable."""

from collections import defaultdict

import pytest

from perfstudy import readers
from perfstudy.readers import Unreadable, _rocm
from support import ROOT


def perf(tmp_path, *events):
    lines = (
        f"app 42 [001] 100.{n:03}000: {event}: \n\t 401136 {'solve' if index == 0 else 'touch'} (/app)\n\n"
        for n in range(100)
        for index, event in enumerate(events)
    )
    (tmp_path / "a.txt").write_text("".join(lines))
    return readers.read("perf", tmp_path)


@pytest.mark.parametrize("event", ["cpu-clock", "cycles:u", "250000 cycles"])
def test_without_a_period_in_seconds_a_sample_lasts_the_gap_between_two(tmp_path, event):
    (region,) = perf(tmp_path, event).regions
    assert (region.name, region.seconds) == ("solve", pytest.approx(0.1))


def test_a_second_event_becomes_counters_and_never_seconds(tmp_path):
    profile = perf(tmp_path, "7 page-faults", "1000000 cpu-clock")
    assert [(region.name, region.seconds) for region in profile.regions] == [("touch", pytest.approx(0.1))]
    assert {(each.region, each.name, each.value) for each in profile.counters} == {
        ("", "page-faults", 700),
        ("solve", "page-faults", 700),
    }
    with pytest.raises(Unreadable, match="page-faults, which is no time"):
        perf(tmp_path, "7 page-faults")


def test_mi300_counts_bytes_under_its_own_names():
    counts = {
        "TCC_EA0_RDREQ_sum": 10,
        "TCC_EA0_RDREQ_32B_sum": 2,
        "TCC_BUBBLE_sum": 3,
        "TCC_EA0_WRREQ_sum": 1,
    }
    assert _rocm._bytes_moved(defaultdict(float, counts)) == 128 * 3 + 32 * 2 + 64 * 5 + 32


@pytest.mark.slow
def test_a_profile_of_too_few_ranks_is_unreadable(project):
    tool = {"name": "t", "process": f"cp {ROOT}/tests/readers/fixtures/gprof/* $profile", "reader": "gprof"}
    keys = {
        "sweep": {"ranks": [1, 2]},
        "machines": {"name": "m", "launcher": ""},
        "repeats": 0,
        "tools": tool,
    }
    project.write("s.yaml", {"application": {"name": "app", "run": "true"}, **keys})
    assert "covers 1 of 2 ranks" in project.perfstudy("run", "s.yaml", code=1).out
    assert project.statuses() == {"passed": 1, "unreadable": 1}
