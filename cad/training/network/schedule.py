"""The rounds that make a network, with a checkpoint after each."""

import hashlib
from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from cad.features.maps.network import MapNetwork
from cad.training.network.pictures import Picture
from cad.training.network.rounds import Fitting, Round

Stage = tuple[Sequence[Picture], Sequence[Round]]

_LAST_RATE = 3e-5


def simulated_start(steps: int) -> list[Round]:
    """Return the round that teaches a new network enough to find the calcium in real lesions."""
    return [Round(steps, (3e-3, 3e-3), real=False)]


def annealing(
    steps: Sequence[int], first_rate: float, last_rate: float = _LAST_RATE
) -> list[Round]:
    """Return rounds of these lengths, through which the learning rate falls evenly."""
    ends = np.cumsum([0, *steps])
    rates = np.interp(ends, [0, ends[-1]], [first_rate, last_rate]).round(6).tolist()
    return [Round(count, pair) for count, pair in zip(steps, pairwise(rates), strict=True)]


def fit_network(
    stages: Sequence[Stage], folder: Path, seed: int, say: Callable[[str], None]
) -> MapNetwork:
    """Fit each stage's rounds on its pictures, going on from any checkpoint in ``folder``.

    A checkpoint is named by the seed, rounds and pictures that led to it, so one of another recipe
    is never taken up. Its name knows nothing of the code: empty the folder after changing that.
    """
    folder.mkdir(parents=True, exist_ok=True)
    fitting, history = Fitting(seed), hashlib.sha256(f"seed {seed}".encode())
    rounds = [(pictures, plan) for pictures, plans in stages for plan in plans]
    for number, (pictures, plan) in enumerate(rounds):
        history.update(repr((plan, [picture.fingerprint for picture in pictures])).encode())
        checkpoint = folder / f"round-{number:02}-{history.hexdigest()[:12]}.pt"
        if checkpoint.exists():
            fitting.load(checkpoint)
            continue
        error = fitting.run(number, plan, pictures)
        fitting.save(checkpoint)
        say(f"Round {number + 1} of {len(rounds)}: the mean loss was {error:.3f}.")
    return fitting.network
