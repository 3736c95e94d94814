import pytest

pytest.register_assert_rewrite("support.project")

from support.project import Project  # noqa: E402


@pytest.fixture
def project(tmp_path):
    made = Project(tmp_path)
    yield made
    made.close()
