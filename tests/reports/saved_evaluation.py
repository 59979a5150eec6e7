"""A small evaluation of the sample data in format 1, written out by hand. Its figures are made up.

Of the eight marked clusters, five score 0.9, one scores 0.3 and two are never hit. The threshold
is 0.5, and two normal images have one detection each: one above it and one below.
"""

import json

from cad.io.datasets import read_dataset
from cad.io.delimited import write_csv
from cad.io.images import read_case
from cad.io.names import image_stem
from cad.io.results import write_result
from tests.figures.made_up import cluster_at, result_for

LESION_SCORES = (0.9, 0.9, 0.9, 0.3, 0.9, None, 0.9, None)
FALSE_SCORES = {"synthetic_07.png": 0.6, "synthetic_09.png": 0.2}
HOSTILE = "<img src=x onerror=alert(1)> & co"
ITERATIONS = """learner,blocks,iteration,fnr,fpr,fdr,tp,fn,fp,tn,fnr_sd,fpr_sd,fdr_sd
co-forest,sampled,0,0.25,0.2,0.25,6,2,2,8,0.011,0.02,0.03
co-forest,sampled,1,0.2,0.15,0.2,6.4,1.6,1.5,8.5,0.01,0.02,0.03
co-forest,sampled,2,0.125,0.1,0.125,7,1,1,9,0.012,0.02,0.03
forest,sampled,0,1,0,,0,8,0,10,0,0,
"""


def estimate(value, low, high):
    return {"value": value, "low": low, "high": high}


def metrics(sample_data):
    found = estimate(0.625, 0.31, 0.89)
    point = {"found": 5, "sensitivity": found, "patient_sensitivity": estimate(0.83, 0.5, 1)}
    subgroup = {"column": "side", "value": HOSTILE, "clusters": 4, "patients": 3, "found": 2}
    return {
        "format_version": 1,
        "command": "cad evaluate sample_data --seed 7",
        "versions": {"mammo-cad": "0.1.0", "numpy": "2.0.1"},
        "settings": {
            "datasets": [str(sample_data)],
            "preset": "default",
            "learners": ["co-forest", "forest"],
            "model": None,
            "folds": 5,
            "repeats": 2,
            "split": "patient",
            "hide_marks": 0,
            "seed": 7,
        },
        "learner_titles": {"co-forest": "Co-Forest", "forest": "Forest of 6"},
        "cohort": {
            "images": 12,
            "patients": 11,
            "clusters": 8,
            "images_with_clusters": 6,
            "patients_with_clusters": 6,
            "normal_images": 4,
            "unmarked_images": 2,
        },
        "left_out": [{"image": "torn.png", "reason": "is cut short"}],
        "warnings": ["Few patients."],
        "detection": {
            "false_marks_on": "normal",
            "false_mark_images": 4,
            "at_rates": [{**point, "rate": 0.5, "found_by_repeat": [4, 6], "spare_marks": 0.952}],
            "mean_sensitivity": found,
            "at_threshold": {**point, "false_marks": estimate(0.25, 0, 0.75)},
            "image_auc": None,
            "subgroups": [{**subgroup, "sensitivity": estimate(0.5, 0.1, 0.9)}],
        },
    }


def write_detections(folder, sample_data):
    """Write a result for each image, and return the rows of lesions.csv."""
    scores, lesions = iter(LESION_SCORES), []
    for case in read_dataset(sample_data).cases:
        clusters = []
        for mark in case.clusters:
            score = next(scores)
            clusters += [cluster_at(*mark.region.centre, score)] if score else []
            outcome = score, 0.5, int(score == 0.9)
            lesions.append([case.name, case.patient, *mark.region, *outcome, HOSTILE])
        if case.name in FALSE_SCORES:
            clusters.append(cluster_at(350, 650, FALSE_SCORES[case.name]))
        result = result_for(read_case(case), sorted(clusters, key=lambda c: -c.score))
        write_result(folder / f"{image_stem(case.name)}.json", result, case.path)
    return lesions


def write_evaluation(folder, sample_data):
    lesions = write_detections(folder / "detections", sample_data)
    box = ["x0", "y0", "x1", "y1"]
    columns = ["image", "patient", *box, "score", "threshold", "found", "side"]
    write_csv(folder / "lesions.csv", columns, lesions)
    folds = [
        [case.name, case.patient, repeat, 1, threshold]
        for repeat, threshold in ((1, 0.5), (2, 0.1))
        for case in read_dataset(sample_data).cases
    ]
    write_csv(folder / "folds.csv", ["image", "patient", "repeat", "fold", "threshold"], folds)
    changes = [
        ["synthetic_01.dcm", 200, 1200, 300, 1300, 0.33, 0.67, "gained"],
        ["synthetic_03.png", 560, 690, 627, 757, 0.83, 0.17, "lost"],
    ]
    write_csv(
        folder / "changes.csv", ["image", *box, "score_start", "score_final", "change"], changes
    )
    froc = [[0.01, 0.625, 0.31, 0.89], [0.25, 0.75, 0.4, 1], [8, 0.75, 0.4, 1]]
    write_csv(folder / "froc.csv", ["false_marks", "sensitivity", "low", "high"], froc)
    (folder / "iterations.csv").write_text(ITERATIONS)
    (folder / "metrics.json").write_text(json.dumps(metrics(sample_data)))
