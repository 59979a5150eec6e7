"""The manual's Python examples run, its options exist, and its links lead somewhere."""

import re
from pathlib import Path

import pytest
import typer

from cad.cli.app import COMMANDS, app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = [
    pytest.param(code, id=f"{page.stem}-{number}")
    for page in PAGES
    for number, code in enumerate(re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.S))
    if "SLURMCluster" not in code  # its page says that it has never been run
]
HORSES = "@relation horses\n@attribute pulse numeric\n@attribute colic {yes,no}\n@data\n" + "".join(
    f"{pulse},{'?' if pulse % 3 == 0 else 'yes' if pulse > 60 else 'no'}\n"
    for pulse in range(40, 80)
)


@pytest.mark.parametrize("code", EXAMPLES)
def test_an_example_runs_and_checks_or_shows_something(
    code, sample_data, tmp_path, monkeypatch, capsys
):
    (tmp_path / "sample_data").symlink_to(sample_data, target_is_directory=True)
    (tmp_path / "colic.arff").write_text(HORSES)
    monkeypatch.chdir(tmp_path)
    exec(code, {})
    assert capsys.readouterr().out or "assert " in code


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_finds_its_file_and_heading(page):
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text("utf-8")):
        name, _, anchor = target.partition("#")
        file = page.parent / name if name else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.+)$", file.read_text("utf-8"), re.M)
            slugs = [re.sub(r"[^\w\- ]", "", each.lower()).replace(" ", "-") for each in headings]
            assert anchor in slugs, target


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_is_shown_and_only_with_options_that_it_has(name):
    command = typer.main.get_command(app).get_command(None, name)
    options = {flag for each in command.params for flag in (*each.opts, *each.secondary_opts)}
    calls = [
        call
        for page in PAGES
        for call in re.findall(rf"\bcad {name}\b[^`#\n]*", page.read_text("utf-8"))
    ]
    assert calls
    assert set(re.findall(r"--[a-z-]+", " ".join(calls))) <= {*options, "--help"}


def test_the_readme_leads_to_every_page():
    linked = re.findall(r"\]\((docs/[\w-]+\.md)\)", PAGES[0].read_text("utf-8"))
    assert {ROOT / name for name in linked} == set(PAGES[1:])


def test_the_code_names_only_pages_that_exist():
    sources = [path for folder in ("cad", "scripts") for path in (ROOT / folder).rglob("*.py")]
    code = "".join(path.read_text("utf-8") for path in sources)
    assert {ROOT / name for name in re.findall(r"docs/[\w-]+\.md", code)} <= set(PAGES)
