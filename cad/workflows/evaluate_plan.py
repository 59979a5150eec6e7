"""What ``cad evaluate`` is asked to do: its options checked, and recorded for a reader."""

import shlex
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from cad.core.marks import MAJORITY
from cad.detection.model import Model, checked_threshold
from cad.errors import SettingsError
from cad.evaluation.images.protocol import SPECIFICITY, Protocol
from cad.reports.commands import polarity_flags
from cad.training.learners import LEARNERS
from cad.training.presets import PRESETS, Preset, choose_preset
from cad.versions import library_versions
from cad.workflows.paths import AnyPath

PAPER_REPEATS = 10
_OF_FOLDS = ("folds", "split", "hide_marks")
_IF_GIVEN = ("min_calcifications", "prevalences", "specificity")


class Finished(NamedTuple):
    """What is scored as it is: the file that ``--model`` or ``--detections`` names."""

    option: str
    path: Path


Subject = Preset | Finished


def choose_subject(
    model: AnyPath | None,
    detections: AnyPath | None,
    preset: str | None,
    learners: Sequence[str],
    block_mm: float | None,
    block_px: int | None,
    from_model: AnyPath | None,
    network: bool = False,
    device: str | None = None,
) -> Subject:
    """Return what is evaluated: a preset to fit in each fold, or something finished."""
    files = {"model": model, "detections": detections}
    named = [Finished(option, Path(path)) for option, path in files.items() if path is not None]
    if not named:
        names = (learners,) if isinstance(learners, str) else tuple(learners)
        start = Path(from_model) if from_model else None
        return choose_preset(preset, names, block_mm, block_px, start, network, device)
    if len(named) > 1:
        raise SettingsError(
            "--model and --detections are two evaluations. Run each, then `cad contrast`."
        )
    if network or device is not None:
        raise SettingsError(
            f"--{named[0].option} trains nothing, so it takes no --network. To go on from a "
            "model, give it as --from."
        )
    if preset or learners or from_model or block_mm is not None or block_px is not None:
        raise SettingsError(
            f"--{named[0].option} trains nothing, so it takes no preset, learner, block size or "
            "--from."
        )
    return named[0]


def choose_repeats(subject: Subject, repeats: int | None) -> int:
    """Return the number of repeats. The paper's preset is quick, and is repeated as it was."""
    as_in_paper = isinstance(subject, Preset) and subject.as_in_paper
    return repeats if repeats is not None else PAPER_REPEATS if as_in_paper else 1


@dataclass(frozen=True)
class Plan:
    """The data sets, what is tested on them, and how. Spacing and polarity override their own."""

    datasets: Sequence[Path]
    subject: Subject
    protocol: Protocol
    spacing_mm: float | None = None
    invert: bool | None = None
    readers: str = MAJORITY

    def __post_init__(self) -> None:
        protocol = self.protocol
        option = self.subject.option if isinstance(self.subject, Finished) else None
        if option and (protocol.split != "patient" or protocol.hide_marks or protocol.repeats > 1):
            raise SettingsError(
                f"--{option} trains nothing, so it takes no split, repeats or hidden annotations."
            )
        if isinstance(self.subject, Preset) and self.subject.start and protocol.split != "patient":
            flag = "--network" if self.subject.device else "--from"
            raise SettingsError(f"{flag} is judged on held-out patients. Leave out --split.")
        if option == "detections" and protocol.min_calcifications:
            raise SettingsError(
                "--detections counts no calcifications. Leave out --min-calcifications."
            )
        if protocol.threshold is not None and option != "detections":
            checked_threshold(protocol.threshold)

    def describe(self, model: Model | None, redact: Callable[[str], str]) -> dict[str, Any]:
        """Return the command, versions and settings of ``metrics.json``, given any ``model``."""
        subject, protocol = self.subject, self.protocol
        settings: dict[str, Any] = {
            "datasets": [redact(str(path.absolute())) for path in self.datasets],
            **dict.fromkeys(("preset", "model", "detections", "learners", "block_mm", "block_px")),
            **vars(protocol),
            "hit": str(protocol.hit),
            "prevalences": list(protocol.prevalences),
            "spacing_mm": self.spacing_mm,
            "invert": self.invert,
            "readers": self.readers,
        }
        features, titles = None, {}
        if isinstance(subject, Preset):
            features, titles = subject.features, {n: LEARNERS[n].title for n in subject.learners}
            settings["preset"] = subject.name
            if subject.learners[0] != PRESETS[subject.name].learners[0]:
                settings["learner"] = subject.learners[0]  # which detects in place of the preset's
            if start := subject.start:
                settings["from"] = {"name": start.model.name, "sha256": start.model.sha256}
            if subject.device:
                settings |= {"network": True, "device": subject.device}
        else:
            settings |= dict.fromkeys(_OF_FOLDS)
            if model:
                features, titles = model.method.settings, {"model": model.name}
                settings["model"] = {"name": model.name, "sha256": model.sha256}
            else:
                settings["detections"] = subject.path.name
        if features:
            settings |= {"block_mm": features.block_mm, "block_px": features.block_px}
        options = (
            word
            for name, value in self._options()
            if value is not None
            for word in (f"--{name.replace('_', '-')}", str(value))
        )
        flags = [*polarity_flags(self.invert), *["--network"] * ("network" in settings)]
        words = "cad", "evaluate", *map(str, self.datasets), *options, *flags, "--out", "DIR"
        return {
            "command": shlex.join(map(redact, words)),
            "versions": library_versions(),
            "settings": {**settings, "learners": list(titles)},
            "learner_titles": titles,
        }

    def _options(self) -> Iterator[tuple[str, object]]:
        subject, protocol = self.subject, self.protocol
        if isinstance(subject, Finished):
            yield from (subject, ("threshold", protocol.threshold), ("hit", protocol.hit))
        else:
            usual = PRESETS[subject.name]
            yield "preset", subject.name
            yield from (pair for pair in vars(protocol).items() if pair[0] not in _IF_GIVEN)
            if subject.learners != usual.learners:
                yield from (("learner", learner) for learner in subject.learners)
            if subject.start:
                yield "from", subject.start.path
                yield "device", None if subject.device == "cpu" else subject.device
            elif subject.features != usual.features:
                yield from ((n, getattr(subject.features, n)) for n in ("block_mm", "block_px"))
        yield "min_calcifications", protocol.min_calcifications or None
        yield from (("prevalence", share) for share in protocol.prevalences)
        yield "specificity", None if protocol.specificity == SPECIFICITY else protocol.specificity
        yield "spacing", self.spacing_mm
        yield "readers", None if self.readers == MAJORITY else self.readers
