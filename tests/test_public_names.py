import ast
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

import cad


def test_the_public_packages_need_no_import_of_their_own_and_load_late():
    code = (
        "import sys, cad\n"
        "assert 'numpy' not in sys.modules\n"
        "print(cad.io.read_dataset.__name__, cad.models.CoForestClassifier.__name__)"
    )
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert run.stdout == "read_dataset CoForestClassifier\n"


def test_a_type_checker_is_shown_the_very_objects_that_a_program_gets():
    tree = ast.parse(Path(cad.__file__).read_text(encoding="utf-8"))
    (for_checkers,) = (node.body for node in tree.body if isinstance(node, ast.If))
    shown = {
        name.name: getattr(import_module(node.module), name.name)
        for node in for_checkers
        if isinstance(node, ast.ImportFrom)
        for name in node.names
    }
    assert shown == {name: getattr(cad, name) for name in dir(cad)}


def test_a_misspelt_name_is_an_attribute_error():
    with pytest.raises(AttributeError, match="no attribute 'detcet'"):
        cad.detcet  # noqa: B018
