from contextlib import ExitStack

import pytest

import cad
from tests.reviewing.study import write_study


@pytest.fixture
def study(tmp_path):
    return write_study(tmp_path)


@pytest.fixture
def serve(study):
    """Start a review, of the study unless other inputs are given. It ends with the test."""
    with ExitStack() as running:

        def start(inputs=study, port=0, **options):
            return running.enter_context(cad.review(inputs, port=port, browser=False, **options))

        yield start
