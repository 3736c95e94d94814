import pytest

from support.stores import MadeUpStudy


@pytest.fixture
def study(project):
    """Starts a made-up study in the project's results."""
    return lambda **keys: MadeUpStudy(project.results, **keys)
