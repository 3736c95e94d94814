"""In Chromium: a shortened list ends with the rest, and a search reads the data."""

import re

import pytest

from perfstudy import report
from perfstudy.readers import Counter, Profile, Region
from perfstudy.report import details
from support.browser import opened
from support.examples import profile_of, timed_mpi
from support.stores import MadeUpStudy, around

pytestmark = pytest.mark.slow

LONG = f"Kokkos::Impl::ParallelFor<{'Tpetra::Details::Functor<double, int>, ' * 8}NeedleTag>::execute"
STACKS = {
    "main;solve": 500,
    **{f"main;site_{n};tiny": 0.05 for n in range(200)},
    **{f"main;caller_{n};shared": n for n in range(1, 10)},
    **{f"main;user_{n};popular": 2 for n in range(20)},
    f"main;{LONG}": 3,
}


def ranks_on(hosts, first_core=0, per_host=16):
    places = [(host, first_core + n) for host in hosts for n in range(per_host)]
    return ";".join(f"{rank} {host} {core} {core}-{core} -" for rank, (host, core) in enumerate(places))


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page") / "results"
    small_changes = {f"main;part_{n}": 1 + n / 100 for n in range(300)}
    memory = [Counter(f"rank {rank}", "max_rss", 68.4e6 - 1e6 * rank, "B") for rank in range(32)]
    usage = Profile(counters=(Counter("", "max_rss", 68.4e6, "B"), *memory))
    made = MadeUpStudy(folder, machine="a")
    for size in range(30):
        made.case(around(1 + size), size=size, ranks=32, notes={"placement": ranks_on(["a1", "a2"], size)})
    made.case([1], tool="perf", profile=profile_of(STACKS), size=0, ranks=32)
    made.case([1], tool="perf", profile=profile_of(STACKS | small_changes), size=1, ranks=32)
    made.case([1], tool="usage", profile=usage, size=0, ranks=32)
    made.case([1], tool="mpi", profile=timed_mpi(*(n / 50 for n in range(32))), size=0, ranks=32).save()
    other = MadeUpStudy(folder, machine="b")
    report.write(
        other.case(around(1), size=0, ranks=32, notes={"placement": ranks_on(["b1", "b2"])}).results()
    )
    with opened(made.folder / "report.html") as page:
        yield page


def first_flame(page):
    return page.locator(".profiles > details", has=page.locator(".flame")).first


@pytest.mark.parametrize(
    ("word", "answer"),
    [
        ("tiny", "1 function found: 10 s"),
        ("SITE_", "200 functions found: 10 s"),
        ("si…_", "200 functions found: 10 s"),
        ("needletag", "1 function found: 3 s"),
        ("i", "203 functions found: 598 s, 100.0 %"),
        ("more function", "0 functions found: 0 s"),
    ],
)
def test_a_search_finds_what_is_not_drawn(page, word, answer):
    first_flame(page).locator(".find").fill(word)
    assert first_flame(page).locator(".readout").inner_text().startswith(answer)


def test_frames_too_narrow_to_draw_share_one_that_a_search_marks(page):
    first_flame(page).locator(".find").fill("tiny")
    first_flame(page).locator(".holds").focus()
    assert first_flame(page).locator(".readout").inner_text() == "200 more functions: 10 s, 1.7 %"


@pytest.mark.parametrize(("region", "seconds"), [("shared", 45), ("popular", 40), ("tiny", 10)])
def test_the_callers_add_up_to_the_region(page, region, seconds):
    lines = first_flame(page).locator(".callers", has_text=region).locator("div").all_text_contents()
    assert sum(float(line.split()[0]) for line in lines) == pytest.approx(seconds)


def test_the_rows_of_a_difference_add_up_to_it(page):
    card = page.locator(".difference").first
    changes = [float(cell) for cell in card.locator("tbody td:last-child").all_text_contents()]
    assert len(changes) == 13 and sum(changes) == pytest.approx(748.5, abs=0.6)
    assert card.locator(".total").inner_text().startswith("In all: from 598 to 134")


def test_every_placement_and_rank_is_within_reach(page):
    page.get_by_text("19 more placements").click()
    last = page.locator(".placement", has_text="machine=a size=29")
    assert last.locator("tbody tr:visible").count() == 16
    last.get_by_role("button", name="Show 16 more ranks").click()
    assert last.locator("tbody tr:visible").last.inner_text().split() == ["31", "a2", "44"]
    row, box = (last.locator(each).last.bounding_box() for each in (".cores", ".cores i"))
    assert box["x"] + box["width"] == pytest.approx(row["x"] + row["width"], abs=0.5)


def test_two_machines_with_one_binding_have_their_own_hosts(page):
    for machine in "ab":
        hosts = page.locator(".placement", has_text=f"machine={machine} size=0").locator("td:nth-child(2)")
        assert set(hosts.all_text_contents()) == {f"{machine}1", f"{machine}2"}


def test_each_rank_has_its_memory_in_megabytes(page):
    page.get_by_text("Each rank's memory").click()
    text = page.locator(".usage").inner_text()
    assert "rank 0: 68.40 MB" in text and "rank 31: 37.40 MB" in text and "1.7 GB" in text
    assert not re.search(r"e\+\d+ B", page.locator("#profiles").text_content())


def test_the_ranks_without_a_bar_share_one(page):
    text = " ".join(page.locator(".card", has_text="By rank").inner_text().split())
    assert text.endswith("16 more ranks, on average 31 31 %")


def test_a_search_of_more_stacks_than_fit_gives_bounds(page, tmp_path, monkeypatch):
    monkeypatch.setattr(details, "_LETTERS_TO_SEARCH", 4000)
    stacks = {f"main;outer_{n % 40};inner_{n // 40};leaf": 1 + n % 7 for n in range(4000)}
    made = MadeUpStudy(tmp_path / "results").case([1], tool="perf", profile=profile_of(stacks))
    report.write(made.results())
    with page.context.browser.new_page() as other:
        other.goto((made.folder / "report.html").as_uri())
        for word, is_exact in (("inner_77", True), ("_3", False)):
            other.locator(".find").fill(word)
            bounds = [*map(float, re.search(r": (.*) s,", other.inner_text(".readout"))[1].split(" to "))]
            true = sum(seconds for stack, seconds in stacks.items() if word in stack)
            assert bounds == [true] if is_exact else bounds[0] < true < bounds[1]


def test_regions_of_the_gpu_and_the_host_are_never_added(tmp_path):
    made = MadeUpStudy(tmp_path / "results")
    for size in (1, 2):
        regions = Region("gpu", "kernel", size), Region("api", "cudaDeviceSynchronize", 3 * size)
        made.case([1], tool="nsys", profile=Profile(regions), size=size)
    report.write(made.results())
    page = (made.folder / "report.html").read_text()
    assert re.findall(r'"seconds": (\[\[.*?\]\])', page) == ["[[1.0], [2.0]]", "[[3.0], [6.0]]"]
