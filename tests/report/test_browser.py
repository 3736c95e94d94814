"""Reports in Chromium. The quickstart's is opened where that is run."""

from xml.etree import ElementTree

import pytest

from perfstudy import report
from support import examples
from support.browser import opened
from support.stores import MadeUpStudy

pytestmark = pytest.mark.slow


def test_the_filters_work_and_a_failure_opens_to_its_cause(project):
    results = examples.failures(project.results)
    report.write(results)
    with opened(results.folder / "report.html") as page:
        rows = page.locator(".matrix tbody:visible")
        assert rows.count() == 24
        page.select_option("[name=status]", "failed")
        assert rows.count() == 3
        page.fill("[name=words]", "flag=-O2")
        assert rows.count() == 1
        assert "Run it again" not in rows.inner_text()
        rows.locator("summary").click()
        for words in ("step 1", "<script>alert(1)", "store/here/runs/", "--only size=4 --only flag=-O2"):
            assert words in rows.inner_text()
        rows.get_by_role("button", name="Copy").last.click()
        assert pasted(page).startswith("perfstudy run ")

        page.fill("[name=words]", "")
        page.select_option("[name=status]", "trouble")
        assert rows.count() == 22
        page.locator(".findings a[href='#cases']").first.click()
        assert rows.count() == 24
        page.go_back()
        assert rows.count() == 22
        page.fill("[name=words]", "onerror=alert(2)> | *b*")  # from the middle of a long value
        page.select_option("[name=status]", "wrong")
        assert rows.count() == 1


def pasted(page):
    page.get_by_role("button", name="Copied").wait_for()
    area = page.evaluate_handle("document.body.appendChild(document.createElement('textarea'))")
    area.press("Control+V")
    return area.input_value()


def test_profiles_can_be_explored_and_figures_and_tables_taken_away(project):
    results = examples.scaling(project.results)
    report.write(results)
    with opened(results.folder / "report.html") as page:
        details = page.locator(".profiles > details", has=page.locator(".flame")).first
        details.evaluate("each => each.open = true")
        flame, readout = details.locator(".flame"), details.locator(".readout")
        assert flame.locator("button[tabindex='0']").count() == 1
        flame.locator("button").first.focus()
        for key in ("ArrowDown", "ArrowDown", "ArrowRight", "Enter"):
            page.keyboard.press(key)
        assert readout.inner_text() == "read: 0.1 s, 10.0 %" and not flame.get_by_text("solve").is_visible()
        page.keyboard.press("Escape")
        assert flame.get_by_text("solve").is_visible()
        details.locator(".find").fill("a")
        assert readout.inner_text().endswith("found: 1 s, 100.0 %")  # main holds the others
        callers = details.locator(".callers", has_text="MPI_Waitall")
        callers.locator("summary").click()
        assert "s from halo" in callers.inner_text()

        difference = page.locator(".difference").first
        difference.get_by_label("From").select_option("machine=rome solver=cg ranks=4")
        difference.get_by_label("To").last.select_option("machine=rome solver=cg ranks=32")
        assert "MPI_Waitall\t0.05\t0.4\t+0.35" in difference.inner_text()

        machines = page.locator("#machines ~ .card").first
        machines.get_by_role("button", name="Copy").click()
        header, *rows = (line.split("\t") for line in pasted(page).splitlines())
        assert len(rows) == 12 and all(row[header.index("Verdict")].endswith("× slower") for row in rows)
        with page.expect_download() as download:
            page.get_by_role("button", name="Save").first.click()
        saved = ElementTree.parse(download.value.path()).getroot()
        assert (
            "app: time by ranks" in "".join(saved.itertext())
            and "var(" not in download.value.path().read_text()
        )

        page.set_viewport_size({"width": 390, "height": 800})
        assert page.locator(".median").evaluate_all(
            "all => all.every(each => each.scrollWidth <= each.clientWidth)"
        )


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
