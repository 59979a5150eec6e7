"""How often the 95% intervals hold the truth, in simulated studies of few patients.

python scripts/interval_coverage.py [STUDIES]

A study has as many normal women as women with clusters, and two views of each. A woman's scores
share an effect of her own, and so does her rate of false positives.
"""

import sys
from functools import partial

import numpy as np

from cad.evaluation.images.froc import Cohort
from cad.evaluation.images.outcomes import ImageOutcome
from cad.evaluation.images.roc import Ranking
from cad.evaluation.intervals import estimate

PATIENTS = (4, 10, 30, 100)
EVERYONE = 50_000  # so many that their results stand for the truth
THRESHOLD = 1.0
MEASURES = ("Sensitivity", "Mean sensitivity", "False positives per image", "Image AUC")


def simulate(patients, random):
    """Return the outcomes of one study. About 87% of the clusters reach the threshold."""
    outcomes = []
    for number in range(2 * patients):
        clusters = 1 + random.poisson(0.3) if number < patients else 0
        conspicuity, rate = random.normal(2.3, 1), random.gamma(1, 2.5)
        for view in ("CC", "MLO"):
            found = tuple(random.normal(conspicuity, 0.6, clusters))
            false = tuple(random.normal(0, 1, random.poisson(rate)))
            outcomes.append(
                ImageOutcome(f"{number}{view}", str(number), True, found, false, THRESHOLD)
            )
    return outcomes


def measures(outcomes):
    """Return each of the ``MEASURES``, with what its interval allows for."""
    cohort, ranking = Cohort(outcomes), Ranking(outcomes, "image")
    return (
        (cohort.sensitivity, cohort.unseen_sensitivity),
        (cohort.mean_sensitivity, cohort.unseen_sensitivity),
        (cohort.false_marks, cohort.unseen_false_marks),
        (ranking.auc, ranking.unseen("auc")),
    )


def ours(measure, unseen, patients):
    [found] = estimate(measure, 2 * patients, unseen)
    return found["low"], found["high"]


def percentile_bootstrap(measure, _, patients, random):
    """Resample the women with clusters and the normal ones apart, as is usual."""
    counts = random.multinomial(patients, np.full(patients, 1 / patients), (1000, 2))
    order = np.argsort([str(number) for number in range(2 * patients)])  # as measures list them
    return np.percentile([measure(each.ravel()[order]) for each in counts], [2.5, 97.5])


def main(studies):
    random = np.random.default_rng(0)
    truth = [
        measure(np.ones(2 * EVERYONE))[0] for measure, _ in measures(simulate(EVERYONE, random))
    ]
    methods = {"ours": ours, "bootstrap": partial(percentile_bootstrap, random=random)}
    print("Coverage (mean width) of", ", ".join(map("{} = {:.2f}".format, MEASURES, truth)))
    for patients in PATIENTS:
        simulated = [measures(simulate(patients, random)) for _ in range(studies)]
        for name, method in methods.items():
            limits = np.array([[method(*each, patients) for each in study] for study in simulated])
            low, high = limits.transpose(2, 0, 1)
            covered, width = ((low <= truth) & (truth <= high)).mean(0), (high - low).mean(0)
            cells = map("{:6.1%} ({:.2f})".format, covered, width)
            print(f"{patients:4} patients, {name:9}", *cells, flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 500)
