"""Running a script as its user would."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
SCRIPTS = ROOT / "scripts"


def run_script(name, *arguments, may_exit_with=(0,)):
    """Return the finished process. A script that is a folder, or uses others, runs as a module."""
    path = SCRIPTS / f"{name}.py"
    is_module = not path.exists() or "python -m scripts." in path.read_text(encoding="utf-8")
    script = ["-m", f"scripts.{name}"] if is_module else [f"scripts/{name}.py"]
    command = [sys.executable, "-X", "utf8", *script, *map(str, arguments)]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8")
    assert done.returncode in may_exit_with, done.stdout + done.stderr
    return done
