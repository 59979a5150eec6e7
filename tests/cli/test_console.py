import sys
from types import SimpleNamespace

from cad.cli import console


def test_results_and_remarks_go_to_their_own_streams(capsys):
    console.say("[red]found[/red] :smile:")
    console.warn("careful")
    console.note("by the way")
    assert capsys.readouterr() == ("[red]found[/red] :smile:\n", "Warning: careful\nby the way\n")


def test_a_file_name_cannot_steer_the_terminal(capsys):
    console.say("a\x1b[2J\r.dcm")
    assert capsys.readouterr().out == "a\\x1b[2J\\x0d.dcm\n"


def test_a_table_aligns_names_left_and_numbers_right(capsys):
    console.table(["Image", "n"], [["a", 1200], ["long name", 3]])
    assert capsys.readouterr().out.splitlines() == [
        "Image         n",
        "a          1200",
        "long name     3",
    ]


def test_counts_agree_with_their_noun():
    assert [console.count(n, "image") for n in (0, 1, 1200)] == [
        "0 images",
        "1 image",
        "1,200 images",
    ]


def test_progress_in_a_log_is_an_occasional_line_with_the_time_left(capsys, monkeypatch):
    clock = iter(range(0, 100, 6))  # six seconds an image
    monkeypatch.setattr(console, "time", SimpleNamespace(monotonic=lambda: next(clock)))
    with console.progress("Detecting", 100) as advance:
        for _ in range(3):
            advance()
    assert capsys.readouterr() == ("", "Detecting: 2 of 100, about 0:09:48 left\n")


def test_a_long_task_shows_in_a_log_before_its_first_step(capsys):
    with console.progress("Listing", 50_000):
        assert capsys.readouterr() == ("", "Listing: 0 of 50,000\n")


def test_a_bar_on_the_terminal_leaves_piped_results_alone(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    with console.progress("Fold [/1]", 3) as advance:
        advance()
        console.say("a result")
        console.warn("[/a].dcm")
    printed = capsys.readouterr()
    assert printed.out == "a result\n"
    assert all(text in printed.err for text in ("Fold [/1]", "1/3", "[/a].dcm"))
