from contextlib import ExitStack
from dataclasses import replace

import pytest

import cad
from cad.core.findings import Other
from cad.reviewing import findings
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


@pytest.fixture
def other_calcium(monkeypatch):
    """Give every result an artery, with its outline, and a benign calcification."""
    outline = ((40, 100), (90, 130), (88, 134), (38, 104))
    artery = Other("arterial", (35, 95, 95, 140), 0.9, 4.0, (outline,))
    others, load = (artery, Other("benign", (60, 250, 70, 260), 0.8)), findings.load_result
    monkeypatch.setattr(findings, "load_result", lambda *of: replace(load(*of), others=others))
