import pytest

from tests.browser import watched_pages
from tests.reviewing.viewer.driver import Driver


@pytest.fixture
def open_viewer(browser):
    with watched_pages(browser, offline=False) as open_address:
        yield lambda url: Driver(open_address(url)).settled()


@pytest.fixture
def viewer(serve, open_viewer):
    """The study's review, on its first exam."""
    return open_viewer(serve().url)
