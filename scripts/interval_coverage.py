"""How often the 95% intervals hold the truth, in simulated studies of few patients.

python scripts/interval_coverage.py [STUDIES]

A study has as many normal women as women with clusters, and two views of each. A woman's scores
share an effect of her own, and so does her rate of false positives. Two detectors read each study.
"""

import sys
from functools import partial

import numpy as np

from cad.evaluation.images.froc import Cohort
from cad.evaluation.images.outcomes import ImageOutcome
from cad.evaluation.images.roc import Ranking
from cad.evaluation.intervals import estimate_and_test, unseen_difference

PATIENTS = (4, 10, 30, 100)
EVERYONE = 20_000  # so many that their results stand for the truth
THRESHOLD = 1.0
HANDICAPS = (0.0, 0.8)  # on the clusters' scores: the detectors find about 87% and 67% of them
RESAMPLES = 250  # fewer than an evaluation takes, to save time
MEASURES = ("sensitivity", "mean sensitivity", "false positives per image", "image AUC")


def simulate(patients, random):
    """Return each detector's outcomes in one study."""
    sides = [[] for _ in HANDICAPS]
    for number in range(2 * patients):
        clusters = 1 + random.poisson(0.3) if number < patients else 0
        conspicuity, rate = random.normal(2.3, 1), random.gamma(1, 2.5)
        for outcomes, handicap in zip(sides, HANDICAPS, strict=True):
            for image in (f"{number}CC", f"{number}MLO"):
                found = tuple(random.normal(conspicuity - handicap, 0.6, clusters))
                false = tuple(random.normal(0, 1, random.poisson(rate)))
                outcomes.append(ImageOutcome(image, f"{number:06}", True, found, false, THRESHOLD))
    return sides


def measures(outcomes):
    """Return each of the ``MEASURES``, with what its interval allows for."""
    cohort, ranking = Cohort(outcomes), Ranking(outcomes, "image")
    return (
        (cohort.sensitivity, cohort.unseen_sensitivity),
        (cohort.mean_sensitivity, cohort.unseen_sensitivity),
        (cohort.false_marks, cohort.unseen_false_marks),
        (ranking.auc, ranking.unseen("auc")),
    )


def limits_of(measure, unseen, patients):
    [(found, _)] = estimate_and_test(measure, 2 * patients, unseen, count=RESAMPLES)
    return found["low"], found["high"]


def ours(sides, patients):
    """Return the first detector's limits, as `cad evaluate` makes them."""
    return [limits_of(measure, unseen, patients) for measure, unseen in measures(sides[0])]


def percentile_bootstrap(sides, patients, random):
    """Resample the women with clusters and the normal ones apart, as is usual."""
    counts = random.multinomial(patients, np.full(patients, 1 / patients), (RESAMPLES, 2))
    return [
        np.percentile([measure(each.ravel()) for each in counts], [2.5, 97.5])
        for measure, _ in measures(sides[0])
    ]


def paired(sides, patients):
    """Return the limits of the second detector minus the first, as `cad contrast` makes them."""

    def limits(first, second):
        def gain(weights):
            return second[0](weights) - first[0](weights)

        return limits_of(gain, unseen_difference(gain, 2 * patients, first[1]), patients)

    return list(map(limits, *map(measures, sides)))


def main(studies):
    random = np.random.default_rng(0)
    first, second = (
        np.array([measure(np.ones(2 * EVERYONE))[0] for measure, _ in measures(outcomes)])
        for outcomes in simulate(EVERYONE, random)
    )
    methods = {
        "ours": (ours, first),
        "bootstrap": (partial(percentile_bootstrap, random=random), first),
        "paired": (paired, second - first),
    }
    print(f"Coverage (mean width) of: {', '.join(MEASURES)}")
    print(f"The truth is {first.round(2)}, and the difference {(second - first).round(2)}")
    for patients in PATIENTS:
        simulated = [simulate(patients, random) for _ in range(studies)]
        for name, (method, truth) in methods.items():
            limits = np.array([method(sides, patients) for sides in simulated])
            low, high = limits.transpose(2, 0, 1)
            covered, width = ((low <= truth) & (truth <= high)).mean(0), (high - low).mean(0)
            cells = map("{:6.1%} ({:.2f})".format, covered, width)
            print(f"{patients:4} patients, {name:9}", *cells, flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 200)
