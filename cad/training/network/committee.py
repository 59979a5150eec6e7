"""Co-Forest's iterations, with networks for trees.

Each member starts as the same network, and never learns from one fold of the patients. Iteration
0 has the readers' labels alone. In each later one, a member's companions label the unread tissue
for it. The members stay near their start, so the mean of their weights is a network too.
"""

import hashlib
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass, replace

import numpy as np
import torch
from joblib import cpu_count

from cad.batch.cache import cached_arrays
from cad.batch.workers import Workers
from cad.features.maps.candidates import smoothed
from cad.features.maps.contrast import Plane
from cad.features.maps.network import MapNetwork
from cad.features.maps.plane import padded_contrast
from cad.training.network.excerpts import Excerpts
from cad.training.network.pictures import Content, Picture
from cad.training.network.pseudo_labels import Beliefs, is_unplaced, is_unread, lessons
from cad.training.network.tuning import Tuning
from cad.training.rates import Counts

ITERATIONS = 3
# The steps of a member in one iteration. More annotations have more to teach.
_FEWEST_STEPS, _STEPS_PER_LESION = 50, 0.4


@dataclass(frozen=True, eq=False)
class Committee:
    """The members, and how they came to be.

    Attributes:
        members: For each fold, the network that never learnt from it.
        errors: For each fold, the counts on its excerpts: of the start, and after each iteration.
        pseudo_labels: For each iteration, how many excerpts were labelled, summed over members.
    """

    members: list[MapNetwork]
    errors: list[Counts]
    pseudo_labels: list[int]

    @property
    def network(self) -> MapNetwork:
        """The mean of the members."""
        first = self.members[0]
        means = {n: np.mean([m.arrays[n] for m in self.members], axis=0) for n in first.arrays}
        return MapNetwork(first.design, means)


def fit_committee(
    start: MapNetwork,
    images: Sequence[Excerpts],
    fold_of: Mapping[str, int],
    seed: int,
    device: str,
    workers: Workers,
) -> Committee:
    """Fit a member for each fold. Its every iteration is cached, so a stopped run goes on."""
    n_folds, stopped = max(fold_of.values()) + 1, threading.Event()
    lesions = sum(len(each.case.clusters) + is_unplaced(each.case) for each in images)
    excerpts = sum(len(each.pictures) for each in images)
    steps = _FEWEST_STEPS + round(_STEPS_PER_LESION * min(lesions, excerpts, 400))
    total, show = n_folds * ITERATIONS * steps, workers.progress
    display = show("Fitting the network", total) if show else nullcontext(lambda: None)
    # One thread each, even with a core fewer than members, which would otherwise lie idle.
    threads = ThreadPoolExecutor(n_folds if (workers.jobs or cpu_count()) > 1 else 1)
    with display as shown, threads:

        def advance() -> None:
            if stopped.is_set():
                raise CancelledError
            shown()

        tuning = Tuning(start, steps, device, advance)
        members = [
            _Member(
                [each for each in images if fold_of[each.case.patient] != fold],
                [p for each in images if fold_of[each.case.patient] == fold for p in each.pictures],
                tuning,
                (seed, fold),
            )
            for fold in range(n_folds)
        ]
        unread = [p for each in images for p in each.pictures if is_unread(p)]
        callers_threads = torch.get_num_threads()
        try:
            return _iterate(members, unread, start, threads)
        finally:
            stopped.set()
            torch.set_num_threads(callers_threads)  # each round sets it to one


@dataclass(frozen=True, eq=False)
class _Member:
    images: Sequence[Excerpts]
    held_out: Sequence[Picture]
    tuning: Tuning
    seed: tuple[int, int]

    def learn(self, network: MapNetwork, pictures: Sequence[Picture], iteration: int) -> MapNetwork:
        seed, tuning = (*self.seed, iteration), self.tuning
        known = hashlib.sha256()
        for picture in pictures:
            known.update(picture.plane.tobytes() + picture.contents.tobytes())
            for content, cells in picture.findings:
                known.update(bytes([content]) + cells.tobytes())
            if picture.confidence is not None:
                known.update(picture.confidence.tobytes())
        settings = {
            "from": [tuning.start.digest, network.digest],
            "seed": seed,
            "steps": tuning.steps,
            "device": tuning.device,
        }
        done = 0

        def advance() -> None:
            nonlocal done
            done += 1
            tuning.advance()

        counted = replace(tuning, advance=advance)
        arrays = cached_arrays(
            known.hexdigest(), settings, lambda: dict(counted.run(network, pictures, seed).arrays)
        )
        while done < tuning.steps:
            advance()
        return MapNetwork(network.design, arrays)

    def errors(self, network: MapNetwork) -> list[int]:
        """Count the held-out lesions and clear excerpts that a network takes for clusters."""
        lesions, clear = [], []
        for picture in self.held_out:
            own = [cells for content, cells in picture.findings if content is Content.LESION]
            rest = picture.contents == Content.CLEAR
            if own or rest.any():
                flagged = _logits(network, picture) > 0
                lesions += [bool(flagged[cells].any()) for cells in own]
                clear += [bool(flagged[rest].any())] * (not own)
        return [sum(lesions), lesions.count(False), sum(clear), clear.count(False)]


def _iterate(
    members: Sequence[_Member],
    unread: Sequence[Picture],
    start: MapNetwork,
    threads: ThreadPoolExecutor,
) -> Committee:
    networks, pseudo_labels = [start] * len(members), []
    errors = [list(threads.map(_Member.errors, members, networks))]
    for iteration in range(ITERATIONS):
        distinct = list(dict.fromkeys(networks))
        mapped = threads.map(lambda each: {p: _logits(each, p) for p in unread}, distinct)
        beliefs = dict(zip(distinct, mapped, strict=True))
        taught = []
        for index, member in enumerate(members):
            companions = [beliefs[each] for each in networks[:index] + networks[index + 1 :]]
            taught.append(lessons(member.images, _mean(companions), unmarked=iteration > 0))
        pseudo_labels.append(sum(p.confidence is not None for each in taught for p in each))
        again = [iteration] * len(members)
        networks = list(threads.map(_Member.learn, members, networks, taught, again))
        errors.append(list(threads.map(_Member.errors, members, networks)))
    return Committee(networks, list(np.swapaxes(errors, 0, 1)), pseudo_labels)


def _logits(network: MapNetwork, picture: Picture) -> Plane:
    return smoothed(network.maps(padded_contrast(picture.plane)).clusters)


def _mean(beliefs: Sequence[Beliefs]) -> Beliefs:
    return {picture: np.mean([each[picture] for each in beliefs], axis=0) for picture in beliefs[0]}
