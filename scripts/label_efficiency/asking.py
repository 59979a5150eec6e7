"""Questions that the public labels answer: those of `cad suggest`, or random ones."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cad.batch.workers import Workers
from cad.core.geometry import Box
from cad.core.marks import Case, Mark
from cad.detection.model import Model
from cad.reviewing.committee import open_queries, spread_over_scores
from cad.training.measured_cases import Measurer
from scripts.make_default_model.recipe import over_all

ANSWERS = 80  # two rounds of the usual size


def answered(
    crops: Sequence[Case], model: Model, seed: int, workers: Workers, *, at_random: bool
) -> list[Case]:
    """Return the crops unread, but for the answers. Any region of a lesion's crop is a cluster."""
    has_lesion = {crop.name: crop.has_cluster for crop in crops}
    unread = {crop.name: crop.without_annotations() for crop in crops}
    queries = [
        query
        for each in over_all(Measurer(model.method), list(unread.values()), workers)
        for query in open_queries(each.case, model.method.blocks(each.measurement), model.forest)
    ]
    picks = spread_over_scores(queries, ANSWERS, model.threshold)
    if at_random:
        picks = [
            queries[i] for i in np.random.default_rng(seed).permutation(len(queries))[:ANSWERS]
        ]
    for query in picks:
        case, box = unread[query.case.name], Box(*query.box)
        if has_lesion[case.name]:
            unread[case.name] = replace(case, clusters=(*case.clusters, Mark(box)))
        else:
            unread[case.name] = replace(case, clear=(*case.clear, box))
    return list(unread.values())
