"""Rebuild the default model: the network, the trees over it, and the threshold.

    python -m scripts.make_default_model DATA [--out FILE] [--work FOLDER] [--jobs N]

DATA holds the folders cbis, ddsm and digital, which the model card describes. It needs the
extra `network`. The seed is fixed, and a run that was stopped goes on from its last round.
To try the whole path quickly, give --steps N and another --out.
"""

import argparse
from pathlib import Path

from cad.batch.workers import Workers
from cad.detection.model import DEFAULT_MODEL
from cad.errors import CadError
from scripts.make_default_model.recipe import Recipe, rebuild


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, default=DEFAULT_MODEL)
    parser.add_argument("--work", type=Path, default=Path("checkpoints"))
    parser.add_argument("--steps", type=int, help="a trial: few rounds, of so many steps each")
    parser.add_argument("--jobs", type=int, help="worker processes; by default one a core")
    arguments = parser.parse_args()
    if (steps := arguments.steps) and arguments.out == DEFAULT_MODEL:
        parser.error("a trial with --steps would replace the shipped model; give --out FILE")

    try:
        model = rebuild(arguments.data, arguments.work, Recipe.of(steps), Workers(arguments.jobs))
        model.save(arguments.out)
    except CadError as error:
        raise SystemExit(str(error)) from None
    print(f"Wrote {arguments.out} ({arguments.out.stat().st_size / 1e6:.2f} MB).")
    print(f"Threshold {model.threshold}: {model.about['threshold_rule']}.")


if __name__ == "__main__":
    main()
