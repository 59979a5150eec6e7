import os
import pickle
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from cad.batch.outcome import RunError
from cad.batch.workers import Workers, map_images
from cad.errors import ImageError, SettingsError

posix_only = pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")


def run(function, items, jobs=2, **workers):
    return list(map_images(function, items, workers=Workers(jobs, **workers), title="Testing"))


def values(function, items, jobs=2):
    return [outcome.value for outcome in run(function, items, jobs)]


@pytest.mark.parametrize("jobs", [1, 2, None])
def test_values_come_in_input_order_though_early_items_are_slow(jobs):
    def square(number):
        time.sleep(0.1 if number == 0 else 0)
        return number**2

    outcomes = run(square, iter(range(5)), jobs)
    assert [(o.item, o.value, o.error) for o in outcomes] == [(n, n * n, None) for n in range(5)]


def test_no_items_give_no_outcomes():
    assert run(abs, []) == []


def test_one_item_needs_no_other_process():
    assert values(lambda _: os.getpid(), ["only"]) == [os.getpid()]


def test_two_workers_work_at_the_same_time(tmp_path):
    def meet(name):
        (tmp_path / name).touch()
        for _ in range(6000):
            if len(list(tmp_path.iterdir())) == 2:
                return "met"
            time.sleep(0.01)
        return "alone"

    assert values(meet, "ab") == ["met", "met"]


def test_a_second_map_reuses_the_workers_with_its_own_function():
    [first] = set(values(lambda _: os.getpid(), range(3), jobs=1))
    assert values(lambda n: (os.getpid(), -n), [1, 2], jobs=1) == [(first, -1), (first, -2)]


def test_workers_follow_a_change_of_folder_or_cache(tmp_path, monkeypatch):
    values(abs, [1, 2], jobs=1)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CAD_CACHE", "elsewhere")
    seen = values(lambda _: (Path.cwd(), os.environ["CAD_CACHE"]), [1, 2], jobs=1)
    assert seen == [(tmp_path, "elsewhere")] * 2


def test_the_function_reaches_each_worker_once(tmp_path):
    def arrive():
        with (tmp_path / "arrivals").open("a") as log:
            log.write(f"{os.getpid()}\n")
        return abs

    class Model:
        def __reduce__(self):
            return arrive, ()

    assert values(Model(), range(-20, 0)) == list(range(20, 0, -1))
    arrivals = (tmp_path / "arrivals").read_text().split()
    assert len(arrivals) == len(set(arrivals)) <= 2


def test_libraries_get_one_thread_in_a_worker(monkeypatch):
    def threads(_):
        import cv2
        from threadpoolctl import threadpool_info

        return {cv2.getNumThreads(), *(pool["num_threads"] for pool in threadpool_info())}

    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    monkeypatch.setenv("CAD_FRESH_WORKERS", "1")
    assert values(threads, [1, 2], jobs=1) == [{1}, {1}]


def test_work_runs_only_a_little_ahead_of_the_caller(tmp_path):
    outcomes = map_images(
        lambda n: (tmp_path / str(n)).touch(), range(500), workers=Workers(2), title=""
    )
    next(outcomes)
    time.sleep(0.3)
    outcomes.close()
    assert 1 <= len(list(tmp_path.iterdir())) <= 8


@pytest.mark.parametrize("items", [["a.dcm"], ["a.dcm", "a.dcm"]])
@pytest.mark.parametrize(
    ("error", "message"),
    [
        (ImageError("a.dcm: is blank."), "a.dcm: is blank."),
        (MemoryError(), "a.dcm: ran out of memory. Try fewer --jobs."),
        (OSError(5, "Input/output error"), "a.dcm: [Errno 5] Input/output error"),
    ],
)
def test_an_error_becomes_one_line_that_names_the_item(items, error, message):
    def fail(_):
        raise error

    assert [(o.value, o.error) for o in run(fail, items)] == [(None, message)] * len(items)


def buggy(_):
    raise ValueError("x\ny")


@pytest.mark.parametrize("items", [["a.dcm"], ["a.dcm", "a.dcm"]])
def test_a_fault_of_ours_keeps_its_traceback_in_a_file_that_the_message_names(items):
    [error] = {outcome.error for outcome in run(buggy, items)}

    message, _, path = error.partition(" The traceback is in ")
    assert message == "a.dcm: failed unexpectedly (ValueError: x y). Please report this."
    assert ", in buggy\n" in Path(path).read_text()


def test_a_traceback_that_cannot_be_saved_is_shown(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("CAD_CACHE", str(tmp_path / "file"))

    assert ", in buggy\n" in run(buggy, ["a.dcm"])[0].error


def test_what_the_work_prints_is_not_taken_for_its_answer():
    assert values(lambda n: os.write(1, b"mammo-cad\n") and n, [1, 2], jobs=1) == [1, 2]


def test_a_worker_that_dies_halfway_through_its_answer_costs_one_item():
    def answer(number):
        def cut_short(message, pipe):
            pipe.write(pickle.dumps(message)[:500_000])
            os._exit(9)

        if number == 1:
            pickle.dump = cut_short
        return bytes(1_000_000)

    assert [value and len(value) for value in values(answer, range(3))] == [10**6, None, 10**6]


@pytest.mark.parametrize("jobs", [1, 2])
def test_only_the_item_that_crashes_its_worker_fails(jobs):
    outcomes = run(lambda n: os._exit(9) if n == 2 else n, range(6), jobs)
    assert [outcome.value for outcome in outcomes] == [0, 1, None, 3, 4, 5]
    assert outcomes[2].error.startswith("2: its worker crashed")


def test_an_item_whose_worker_dies_by_chance_is_tried_again(tmp_path):
    def die_once(number):
        if not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(9)
        return number

    assert values(die_once, [7, 8], jobs=1) == [7, 8]


def test_a_run_error_ends_the_run():
    def fill_disk(_):
        raise RunError("The disk is full.")

    with pytest.raises(RunError, match="disk is full"):
        run(fill_disk, range(100))


def test_progress_gets_the_total_and_each_step():
    events = []

    @contextmanager
    def progress(title, total):
        events.append((title, total))
        yield lambda: events.append("step")
        events.append("closed")

    run(abs, range(3), progress=progress)
    assert events == [("Testing", 3), "step", "step", "step", "closed"]


@pytest.mark.parametrize("jobs", [0, -1])
def test_fewer_than_one_job_is_a_wrong_call(jobs):
    with pytest.raises(SettingsError, match="--jobs"):
        Workers(jobs)


ENDLESS_RUN = """
import pathlib, sys, time
from cad.batch.workers import Workers, map_images

def sleep(path):
    path.touch()
    time.sleep(600)

try:
    list(map_images(sleep, [pathlib.Path("a"), pathlib.Path("b")], workers=Workers(2), title=""))
except KeyboardInterrupt:
    sys.exit(130)
"""


@pytest.fixture
def endless_run(tmp_path, wait_until):
    """A script with no ``__main__`` guard, whose two workers are both in mid-item."""
    (tmp_path / "script.py").write_text(ENDLESS_RUN)
    command = [sys.executable, "script.py"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, process_group=0) as script:
        try:
            wait_until(lambda: (tmp_path / "a").exists() and (tmp_path / "b").exists())
            yield script
        finally:
            script.kill()


@posix_only
def test_ctrl_c_ends_busy_workers_in_silence(endless_run):
    os.killpg(endless_run.pid, signal.SIGINT)
    assert endless_run.communicate(timeout=60)[1] == b""
    assert endless_run.returncode == 130


@posix_only
def test_workers_do_not_outlive_a_killed_run(endless_run):
    endless_run.kill()
    endless_run.communicate(timeout=60)  # returns once no worker holds the pipe open
    assert endless_run.returncode == -signal.SIGKILL
