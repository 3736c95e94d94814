"""For random studies and profiles, what the page shows in Chromium adds up to what the tables hold."""

import random
import re
from collections import Counter as Tally

import pandas as pd
import pytest

from perfstudy import report
from perfstudy.readers import Counter, Profile, Region
from support.browser import opened
from support.examples import profile_of
from support.stores import MadeUpStudy

pytestmark = pytest.mark.slow

STATUSES = ["wrong", "failed", "timeout", "unreadable"]
BYTES = {"kB": 1e3, "MB": 1e6, "GB": 1e9}


def random_stacks(chance, functions):
    stacks = Tally()
    for _ in range(chance.choice([3, 40, 1500])):
        names = chance.choices(functions, k=chance.choice([0, 1, 2, 5, 80]))
        stacks[";".join(["main", *names])] += chance.paretovariate(1) / 100
    return dict(stacks)


def random_study(folder, chance):
    long = "Kokkos::Impl::Functor<double, int>, " * 4
    functions = [chance.choice([f"f{n}_", f"run<{long}f{n}_>"]) for n in range(chance.choice([8, 300]))]
    made, cases = MadeUpStudy(folder), chance.choice([3, 20, 45])
    for size in range(cases):
        ranks = chance.choice([1, 4, 40])
        statuses = chance.choices(["passed", *STATUSES], [20 if size > 2 else 1e9, 1, 1, 1, 1], k=3)
        placement = ";".join(f"{n} node{size % 15} {n} {n}-{n} -" for n in range(ranks))
        values = [chance.uniform(1, 2) for _ in statuses]
        made.case(values, statuses, notes={"placement": placement}, size=size, ranks=ranks)
        if size < 3:
            host = profile_of(random_stacks(chance, functions))
            kernels = (Region("gpu", f"kernel{n}", chance.random()) for n in range(chance.choice([0, 30])))
            memory = [Counter(f"rank {n}", "max_rss", chance.uniform(1e6, 9e8), "B") for n in range(ranks)]
            largest = Counter("", "max_rss", max(each.value for each in memory), "B")
            profile = Profile((*host.regions, *kernels), (largest, *memory), host.stacks)
            made.case([1], tool="perf", profile=profile, size=size, ranks=ranks)
    return made.results()


class Shown:
    """A report's page and tables."""

    def __init__(self, page, folder):
        self.page, self.folder = page, folder
        self.runs, self.hotspots, self.counters = (
            pd.read_csv(folder / f"{name}.csv") for name in ("runs", "hotspots", "counters")
        )

    def rows(self, place, selector):
        cells = "rows => rows.map(row => [...row.cells].map(cell => cell.textContent.trim()))"
        return place.locator(selector).evaluate_all(cells)

    def profiles(self):
        for details in self.page.locator("#profiles .profiles > details").all():
            details.evaluate("each => each.open = true")
            yield details, self.hotspots[self.hotspots["size"] == size_in(details.locator("summary").first)]


def size_in(place):
    return int(re.search(r"size=(\d+)", place.text_content())[1])


def numbers(texts):
    return [float(text.split()[0].replace(",", "")) for text in texts]


def adds_up(parts, total):
    """Each part is shown to three digits."""
    return sum(parts) == pytest.approx(total, abs=0.0051 * sum(map(abs, parts)) + 1e-9)


@pytest.fixture(scope="module")
def browser_page(tmp_path_factory):
    blank = tmp_path_factory.mktemp("blank") / "blank.html"
    blank.write_text("<!doctype html><link rel=icon href=data:,>")
    with opened(blank) as page:
        yield page


@pytest.fixture(scope="module", params=range(6))
def shown(request, tmp_path_factory, browser_page):
    results = random_study(tmp_path_factory.mktemp("random") / "results", random.Random(request.param))
    report.write(results)
    with browser_page.context.browser.new_page() as page:
        page.goto((results.folder / "report.html").as_uri())
        yield Shown(page, results.folder)


def test_the_statuses_of_the_cases(shown):
    cells = " ".join(shown.page.locator(".matrix tr:not(.cause) td").all_text_contents())
    counted = Tally()
    for status, count in re.findall(rf"({'|'.join(STATUSES)}) (\d+)/3", cells):
        counted[status] += int(count)
    assert counted == Tally(status for status in shown.runs["status"] if status != "passed")
    causes = shown.runs.query("status != 'passed'").groupby(["size", "status"]).ngroups
    assert shown.page.locator(".matrix .cause").count() == causes


def test_the_regions_of_each_profile(shown):
    for details, table in shown.profiles():
        rows = shown.rows(details, "tbody tr")
        for kind, own in table.groupby("kind"):
            assert adds_up(numbers(row[2] for row in rows if row[-1] == kind), own["seconds"].sum())


def test_the_callers_of_each_region(shown):
    for details, _ in shown.profiles():
        for row in details.locator("tr:has(.callers)").all():
            (seconds,) = numbers([row.locator("td").nth(2).text_content()])
            assert sum(numbers(row.locator(".callers div").all_text_contents())) == pytest.approx(
                seconds, 0.012
            )


def test_a_search_of_each_flame_graph(shown):
    for details, table in shown.profiles():
        lines = (shown.folder / details.locator("a").last.text_content()).read_text().splitlines()
        stacks = [line.rpartition(" ") for line in lines]
        assert adds_up([float(details.locator(".flame").get_attribute("data-seconds"))], on_host(table))
        for word in ("f1_", "f2", "kokkos"):
            details.locator(".find").fill(word)
            found = re.search(r": (.*) s,", details.locator(".readout").text_content())[1].split(" to ")
            seconds = sum(int(count) for stack, _, count in stacks if word in stack.lower()) / 1e6
            assert 0.994 * float(found[0]) <= seconds <= 1.006 * float(found[-1])


def on_host(table):
    return table.query("kind == 'cpu'")["seconds"].sum()


def test_the_difference_of_each_pair(shown):
    card = shown.page.locator(".difference").first
    sides = card.locator("select").all()
    for pair in ((0, 1), (2, 0), (1, 2)):
        for side, index in zip(sides, pair, strict=True):
            side.select_option(index=index)
        sizes = [size_in(side.locator("option:checked")) for side in sides]
        before, after = (on_host(shown.hotspots[shown.hotspots["size"] == size]) for size in sizes)
        rows = shown.rows(card, "tbody tr")
        for column, total in enumerate((before, after, after - before), 1):
            assert adds_up(numbers(row[column] for row in rows), total)


def test_each_bar_of_hotspots_is_whole(shown):
    widths = "bars => bars.map(bar => [...bar.children].map(part => parseFloat(part.style.width)))"
    bars = shown.page.locator(".card", has_text="time on the CPU").locator(".bar").evaluate_all(widths)
    assert [sum(bar) for bar in bars] == pytest.approx([100] * 3, abs=0.1)


def test_the_memory_of_each_rank(shown):
    figures = re.findall(r"rank \d+: ([\d.]+) (\w+)", shown.page.locator(".usage").text_content())
    by_rank = shown.counters.dropna(subset="region").query("name == 'max_rss' and ranks > 1")["value"]
    assert [float(value) * BYTES[unit] for value, unit in figures] == pytest.approx([*by_rank], 0.01)


def test_every_rank_of_every_case_is_in_a_map(shown):
    ranks = 0
    for card in shown.page.locator(".placement").all():
        ranks += (1 + card.locator("details div").count()) * card.locator("tbody tr").count()
    assert ranks == shown.runs.drop_duplicates("size")["ranks"].sum()
