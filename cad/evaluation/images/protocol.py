"""The choices that make an evaluation."""

import math
from dataclasses import dataclass

import numpy as np

from cad.detection.matching import DEFAULT_HIT, HitRule
from cad.detection.pipeline import check_min_calcifications
from cad.errors import SettingsError

SPECIFICITY = 0.9  # about that of a screening radiologist


@dataclass(frozen=True)
class Protocol:
    """The options of ``cad evaluate`` that decide who is tested on what, and how.

    ``threshold`` takes the place of the model's or each fold's own, if it is given. Predictive
    values are given at ``prevalences`` besides the set's, and a sensitivity at ``specificity``.
    """

    folds: int = 5
    repeats: int = 1
    split: str = "patient"
    hide_marks: float = 0.0
    seed: int = 0
    threshold: float | None = None
    hit: HitRule = DEFAULT_HIT
    min_calcifications: int = 0
    prevalences: tuple[float, ...] = ()
    specificity: float = SPECIFICITY

    def __post_init__(self) -> None:
        if self.folds < 2:
            raise SettingsError(f"--folds is {self.folds}; use 2 or more.")
        if self.repeats < 1:
            raise SettingsError(f"--repeats is {self.repeats}; use 1 or more.")
        if self.split not in ("patient", "block"):
            raise SettingsError(f"--split is {self.split!r}; use patient or block.")
        if not 0 <= self.hide_marks < 1:
            raise SettingsError(
                f"--hide-marks is {self.hide_marks}; use a share from 0 to under 1."
            )
        if self.hide_marks and self.split == "block":
            raise SettingsError("--hide-marks hides whole patients, so it needs --split patient.")
        if self.threshold is not None and not math.isfinite(self.threshold):
            raise SettingsError(f"--threshold is {self.threshold}; use a score.")
        if self.hit != DEFAULT_HIT and self.split == "block":
            raise SettingsError("--hit judges whole images, so it needs --split patient.")
        check_min_calcifications(self.min_calcifications)
        if self.min_calcifications and self.split == "block":
            raise SettingsError(
                "--min-calcifications is about clusters, so it needs --split patient."
            )
        if self.seed < 0:
            raise SettingsError(f"--seed is {self.seed}; use 0 or more.")
        self._check_shares()

    def _check_shares(self) -> None:
        for prevalence in self.prevalences:
            if not 0 < prevalence < 1:
                raise SettingsError(
                    f"--prevalence is {prevalence:g}; use a share above 0 and under 1, such as "
                    "0.005 for 5 in 1,000."
                )
        if not 0 < self.specificity <= 1:
            raise SettingsError(
                f"--specificity is {self.specificity:g}; use a share above 0 and up to 1, such as "
                "0.95."
            )
        if self.split == "block" and (self.prevalences or self.specificity != SPECIFICITY):
            raise SettingsError(
                "--prevalence and --specificity are about whole images, so they need --split "
                "patient."
            )

    def random(self, repeat: int, fold: int = -1) -> np.random.Generator:
        """Return the draws of a repeat, or of one of its folds. Each has a stream of its own."""
        return np.random.default_rng([self.seed, repeat + 1, fold + 2])

    def fold_seed(self, repeat: int, fold: int) -> int:
        """Return the seed of the learners of one fold."""
        return int(self.random(repeat, fold).integers(2**31))
