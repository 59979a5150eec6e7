import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

from tests.browser import browser, open_page  # noqa: F401 (fixtures)
from tests.phantoms import cohort  # noqa: F401 (a fixture)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    """Keep the tests out of the user's feature cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CAD_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session", autouse=True)
def _hear_ctrl_c():
    """A shell's background job ignores SIGINT, and so would every command that a test starts."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def real_data():
    """The folder of real data (mias, inbreast, scanners, uci) that CAD_DATA names."""
    if not os.environ.get("CAD_DATA"):
        pytest.skip("set CAD_DATA to the folder of real data")
    return Path(os.environ["CAD_DATA"]).resolve()


@pytest.fixture(scope="session")
def sample_data():
    return Path(__file__).parents[1] / "sample_data"
