"""A report full of failures, in Chromium. The quickstart's is opened where that is run."""

import pytest

from perfstudy import report
from support import examples
from support.browser import opened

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
