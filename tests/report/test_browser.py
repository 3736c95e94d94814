"""Reports in Chromium. The quickstart's is opened where that is run."""

from xml.etree import ElementTree

import pytest

from perfstudy import report
from support import examples
from support.browser import opened
from support.stores import MadeUpStudy

pytestmark = pytest.mark.slow


def report_of(example, factory):
    results = example(factory.mktemp("page") / "results")
    report.write(results)
    return results.folder / "report.html"


@pytest.fixture(scope="module")
def failures(tmp_path_factory):
    return report_of(examples.failures, tmp_path_factory)


@pytest.fixture(scope="module")
def scaling(tmp_path_factory):
    return report_of(examples.scaling, tmp_path_factory)


def pasted(page):
    page.get_by_role("button", name="Copied").wait_for()
    area = page.evaluate_handle("document.body.appendChild(document.createElement('textarea'))")
    area.press("Control+V")
    return area.input_value()


def filtered(page, status, words=""):
    page.select_option("[name=status]", status)
    page.fill("[name=words]", words)
    return page.locator(".matrix tbody:visible")


def test_the_filters_narrow_the_cases(failures):
    from_the_middle = "onerror=alert(2)> | *b*"  # of a long value
    filters = [("", ""), ("failed", ""), ("failed", "flag=-O2"), ("trouble", ""), ("wrong", from_the_middle)]
    with opened(failures) as page:
        assert [filtered(page, *each).count() for each in filters] == [24, 3, 1, 22, 1]


def test_a_failure_opens_to_its_cause(failures):
    with opened(failures) as page:
        row = filtered(page, "failed", "flag=-O2")
        assert "Run it again" not in row.inner_text()
        row.locator("summary").click()
        for words in ("step 1", "<script>alert(1)", "store/here/runs/", "--only size=4 --only flag=-O2"):
            assert words in row.inner_text()
        row.get_by_role("button", name="Copy").last.click()
        assert pasted(page).startswith("perfstudy run ")


def test_a_link_to_the_cases_lifts_the_filter_until_one_goes_back(failures):
    with opened(failures) as page:
        rows = filtered(page, "trouble")
        page.locator(".findings a[href='#cases']").first.click()
        assert rows.count() == 24
        page.go_back()
        assert rows.count() == 22


def first_flame_graph(page):
    details = page.locator(".profiles > details", has=page.locator(".flame")).first
    details.evaluate("each => each.open = true")
    return details


def test_a_flame_graph_is_explored_by_keyboard(scaling):
    with opened(scaling) as page:
        details = first_flame_graph(page)
        flame, readout = details.locator(".flame"), details.locator(".readout")
        assert flame.locator("button[tabindex='0']").count() == 1
        flame.locator("button").first.focus()
        for key in ("ArrowDown", "ArrowDown", "ArrowRight", "Enter"):
            page.keyboard.press(key)
        assert readout.inner_text() == "read: 0.1 s, 10.0 %" and not flame.get_by_text("solve").is_visible()
        page.keyboard.press("Escape")
        assert flame.get_by_text("solve").is_visible()


def test_a_search_of_a_flame_graph_counts_no_time_twice(scaling):
    with opened(scaling) as page:
        details = first_flame_graph(page)
        details.locator(".find").fill("a")
        assert details.locator(".readout").inner_text().endswith("found: 1 s, 100.0 %")


def test_a_hotspot_opens_to_its_callers(scaling):
    with opened(scaling) as page:
        callers = first_flame_graph(page).locator(".callers", has_text="MPI_Waitall")
        callers.locator("summary").click()
        assert "s from halo" in callers.inner_text()


def test_the_difference_of_two_chosen_cases(scaling):
    with opened(scaling) as page:
        difference = page.locator(".difference").first
        difference.get_by_label("From").select_option("machine=rome solver=cg ranks=4")
        difference.get_by_label("To").last.select_option("machine=rome solver=cg ranks=32")
        assert "MPI_Waitall\t0.05\t0.4\t+0.35" in difference.inner_text()


def test_a_table_is_copied(scaling):
    with opened(scaling) as page:
        page.locator("#machines ~ .card").first.get_by_role("button", name="Copy").click()
        header, *rows = (line.split("\t") for line in pasted(page).splitlines())
    assert len(rows) == 12 and all(row[header.index("Verdict")].endswith("× slower") for row in rows)


def test_a_figure_is_saved_with_its_own_colours(scaling):
    with opened(scaling) as page:
        with page.expect_download() as download:
            page.locator("#results").get_by_role("button", name="Save").first.click()
        saved = download.value.path().read_text()
    assert "app: time by ranks" in "".join(ElementTree.fromstring(saved).itertext()) and "var(" not in saved


def test_medians_fit_a_phone(scaling):
    with opened(scaling) as page:
        page.set_viewport_size({"width": 390, "height": 800})
        assert page.locator(".median").evaluate_all("all => all.every(e => e.scrollWidth <= e.clientWidth)")


def test_print_has_every_row_and_column(project):
    metrics = {f"a_long_metric_{n}": {"pattern": r"^result: (\S+)", "unit": "s"} for n in range(17)}
    made = MadeUpStudy(project.results, metrics=metrics)
    for size in range(100):
        made.case([1], size=f"s{size}")
    report.write(made.results())
    with opened(made.folder / "report.html") as page:
        assert page.locator(".matrix tbody:visible").count() == 40
        page.set_viewport_size({"width": 688, "height": 1000})
        page.evaluate("dispatchEvent(new Event('beforeprint'))")
        page.emulate_media(media="print")
        assert page.locator(".matrix tbody:visible").count() == 100
        assert (
            page.get_by_text("a_long_metric_16").last.evaluate("each => each.getBoundingClientRect().right")
            <= 688
        )
        page.emulate_media(media="screen")
