"""A methods section for a manuscript, filled in from what an evaluation recorded.

Only the authors know whether a threshold was prespecified. These sentences say where it came from.
"""

import re
from collections.abc import Iterator

from cad.detection.matching import HitRule
from cad.evaluation.intervals import RESAMPLES
from cad.reports.network import UNLESS_WORSE, folds_verdict, networks_of
from cad.reports.pages import counted
from cad.reports.wording import Metrics, source_of, unit_of

_TRUTHS = {"majority": "most", "any": "any", "all": "all"}
_METHODS = {
    "maps": "a convolutional network proposes candidates, and decision trees score them",
    "specks": "decision trees score groups of bright spots",
    "grid": "blocks of tissue are classified by five features, after Li and Zhou (2007)",
}
_DESIGN_SETS = "CBIS-DDSM, DDSM, INbreast, MIAS and some unread screening images"
_SHIPPED_NETWORK = (
    "The network that ships with the software was fitted on crops of CBIS-DDSM, a few whole "
    "mammograms and simulated calcium. Its design, and a rule that lowers the scores in a breast "
    f"crowded with candidates, were chosen after seeing results on {_DESIGN_SETS}, so a test on "
    "any of those is not independent."
)


def methods(metrics: Metrics, hit: HitRule) -> dict[str, str]:
    """Return each part of the methods under its heading."""
    parts = {
        "Data": _data(metrics),
        "Detector": _detector(metrics),
        "Threshold": _threshold(metrics),
        "Reference standard": _reference(metrics),
        "Scoring": _scoring(metrics, hit),
        "Statistics": _statistics(metrics),
    }
    return {title: text for title, sentences in parts.items() if (text := " ".join(sentences))}


def reference_standard(metrics: Metrics) -> str:
    """Say how several readers made the truth, or nothing if there was one reading."""
    cohort, rule = metrics["cohort"], metrics["settings"].get("readers", "majority").strip()
    if rule.lower() not in _TRUTHS:
        return f"The truth is the reading of {rule} alone."
    if not cohort.get("images_read_twice"):
        return ""
    return (
        f"The truth is what {_TRUTHS[rule.lower()]} of an image's readers marked: "
        f"{counted(cohort['readers'], 'reader')} in all, and more than one on "
        f"{counted(cohort['images_read_twice'], 'image')}. Disputed findings, on which they tie, "
        f"are neither misses nor false positives: {cohort['disputed']:,}. "
        f"Outvoted findings are no clusters: {cohort['outvoted']:,}."
    )


def _data(metrics: Metrics) -> Iterator[str]:
    cohort, unit = metrics["cohort"], unit_of(metrics)
    pictures = counted(cohort["images"], "tomosynthesis volume" if unit == "volume" else unit)
    kinds = {
        f"with {counted(cohort['clusters'], 'annotated cluster')} "
        f"({counted(cohort['patients_with_clusters'], 'patient')})": cohort["images_with_clusters"],
        "positive with no place given": cohort.get("positive_images"),
        "normal": cohort["normal_images"],
        "unmarked": cohort["unmarked_images"],
        "disputed": cohort.get("disputed_images"),
    }
    listed = ", ".join(f"{count:,} {kind}" for kind, count in kinds.items() if count)
    yield "[Say where, when and how the patients were chosen, and which scanners imaged them.]"
    yield f"The study had {pictures} of {counted(cohort['patients'], 'patient')}: {listed}."
    if unscored := [kind for kind in ("unmarked", "disputed") if kinds[kind]]:
        yield (
            f"Whether the {' and '.join(unscored)} {unit}s hold a cluster was taken as unknown, so "
            "they count as neither positive nor negative."
        )
    if left_out := len(metrics["left_out"]):
        yield f"Not counted above: {counted(left_out, unit)} that could not be analysed."
    if uncounted := (metrics.get("flow") or {}).get("uncounted", {}).get("images"):
        yield f"Specimens, biopsy views and second copies of a view were left out: {uncounted:,}."


def _detector(metrics: Metrics) -> Iterator[str]:
    settings, known = metrics["settings"], metrics.get("detector") or {}
    software = f"mammo-cad {metrics['versions']['mammo-cad']}"
    works = _METHODS.get(known.get("method", ""))
    how = [f"In this method, {works}."] if works else []
    if settings["model"]:
        shipped = ", which ships with it" if known.get("shipped") else ""
        yield f"Clusters were detected by {software}, with the {source_of(metrics)}{shipped}."
        yield from how
        yield from _training(known)
        yield "It was scored as it is, and nothing was trained in this evaluation."
    elif not settings["preset"]:
        yield f"{software} scored {source_of(metrics)} as they are."
        yield "An image with no row in that table has none."
        return
    else:
        yield f"Clusters were detected by the {settings['preset']} preset of {software}."
        yield from how
        yield from _folds(metrics)
    if known.get("method") == "maps":
        if known.get("shipped_network") is False and not known.get("network_refitted"):
            yield "Its network is not that of this release. [Say what it was fitted on.]"
        yield _SHIPPED_NETWORK
    if least := settings.get("min_calcifications"):
        yield f"Detections of fewer than {counted(least, 'calcification')} were left out."
    if seen := known.get("seen_images"):
        yield (
            f"The test is not independent: {seen:,} of its {unit_of(metrics)}s, or patients with "
            "the same IDs, had already served to train the detector or to set its threshold."
        )
    elif seen == 0 and settings["model"]:
        yield (
            f"No test {unit_of(metrics)} is among those that the model records as having trained "
            "it or set its threshold; that record would not show other pictures of the same women."
        )


def _training(known: Metrics) -> Iterator[str]:
    """Say which parts of a finished model learnt from its training images."""
    images, patients = known.get("training_images"), known.get("training_patients")
    if not (isinstance(images, int) and isinstance(patients, int)):
        return
    learnt = f"{counted(images, 'image')} of {counted(patients, 'patient')}"
    start, share = known.get("start"), known.get("new_share")
    if known.get("network_refitted"):
        yield (
            f"Its network had been fitted further, and its trees anew, on {learnt}. Such a "
            f"network is kept {UNLESS_WORSE}."
        )
    elif not (start and isinstance(share, int | float)):
        yield f"Its trees had been fitted on {learnt}."
    elif share:
        yield (
            f"Trees that had been fitted on {learnt} have {100 * share:g}% of its votes, and those "
            f"of the model “{start}” have the rest."
        )
    else:
        yield f"Its trees are those of the model “{start}”; training on {learnt} did no better."


def _folds(metrics: Metrics) -> Iterator[str]:
    settings, titles = metrics["settings"], metrics["learner_titles"]
    learner, by_block = settings["learners"][0], settings["split"] == "block"
    again = f", {settings['repeats']} times over" * (settings["repeats"] > 1)
    yield (
        f"Its learner, {titles.get(learner, learner)}, was cross-validated in {settings['folds']} "
        f"folds of {'blocks' if by_block else 'patients'}{again}, with seed {settings['seed']}"
        f"{'; results are means over the repeats' * bool(again)}."
    )
    if "from" in settings:
        yield f"Each fold's training started from the model “{settings['from']['name']}”."
    if networks_of(metrics):
        yield folds_verdict(metrics)
    elif (metrics.get("detector") or {}).get("method") == "maps":
        yield "The network was not fitted again."
    if by_block:
        yield "One patient's tissue was both trained and tested on, so the rates are optimistic."
    else:
        yield "A test patient's images took no part in fitting her fold, not even unlabelled."
    if share := settings["hide_marks"]:
        yield f"The annotations of {100 * share:g}% of each fold's training patients were hidden."


def _threshold(metrics: Metrics) -> Iterator[str]:
    settings, known = metrics["settings"], metrics.get("detector") or {}
    if not (detection := metrics["detection"]):
        return
    rule, value = known.get("threshold_rule"), detection["at_threshold"].get("threshold")
    score = "" if value is None else f", {value:g},"
    if (given := settings.get("threshold")) is not None:
        yield f"The operating point is a threshold of {given:g}, which was given for this run."
        yield "[Say how it was chosen, and whether before or after these results were seen.]"
    elif settings["model"]:
        yield f"The operating point is the threshold{score} that is stored in the model."
        worded = re.sub(r"^1 false positives", "1 false positive", str(rule))
        yield f"The model records its rule as “{worded}”." if rule else "[Say how it was obtained.]"
        if known.get("shipped"):
            yield (
                "The developers chose that rule after seeing results on the data sets named above, "
                "so on those the threshold is post hoc."
            )
    elif settings["preset"]:
        shown = "it as 0.5, on the pooled scale" if known.get("folds_aligned") else "the median"
        yield f"Each fold's threshold was set without its test patients; tables give {shown}."
        if rule:
            yield f"In the first fold the rule was: {rule}."
    else:
        yield "No threshold was given, so every detection counts at the operating point."
    if detection["at_rates"] or _levels(metrics, "at_specificity"):
        yield "Every other threshold was read off the test set's own curves, and is exploratory."


def _reference(metrics: Metrics) -> Iterator[str]:
    yield reference_standard(metrics) or "The truth is the data set's annotations."
    yield "[Say who made the annotations, with what experience, and what they knew.]"
    if metrics.get("cancer"):
        yield (
            "For cancer as the endpoint, the truth is the data set's pathology. Normal images "
            "count as free of cancer unless it says otherwise, although they are known only to "
            "hold no cluster. Clusters of unknown pathology count as neither."
        )
        yield "[Say how the pathology was established, and how long the others were followed up.]"


def _scoring(metrics: Metrics, hit: HitRule) -> Iterator[str]:
    unit = unit_of(metrics)
    if not (detection := metrics["detection"]):
        return
    if metrics["cohort"]["clusters"]:
        yield f"A cluster is found when {hit.in_words}; one detection finds one cluster at most."
        if unit == "volume":
            yield hit.depth_in_words
    counted_on = counted(detection["false_mark_images"], f"{detection['false_marks_on']} {unit}")
    yield f"False positives are counted on {counted_on}."
    if detection["mean_sensitivity"]:
        yield (
            "Mean sensitivity is that of the free-response ROC (FROC) curve at 0.25, 0.5, 1 and 2 "
            f"false positives per {unit}."
        )
    if metrics.get("classification"):
        yield (
            f"Each {unit}, breast and exam is ranked by its best score, and is called positive if "
            "it has a detection at the operating point, wherever that lies. A breast or an exam is "
            f"truly positive if any of its {unit}s is, and negative if all are; the others are "
            "left out."
        )


def _statistics(metrics: Metrics) -> Iterator[str]:
    if not metrics["detection"]:
        return
    if "intervals" not in metrics:
        yield (
            "Ranges in brackets are 95% intervals, from a percentile bootstrap of patients, which "
            "is too narrow when they are few."
        )
        return
    yield (
        "One patient's results are not independent, so the 95% intervals come from a "
        f"{metrics['intervals']} ({RESAMPLES:,} resamples; Learned-Miller and Thomas 2019, "
        "arXiv:1905.06208). For one binary outcome per patient, this approaches the "
        "Clopper\N{EN DASH}Pearson interval as the resamples grow in number."
    )
    if _levels(metrics, "auc"):
        yield "Areas under ROC curves are empirical, and a tie counts half."
    if points := _levels(metrics, "at_specificity"):
        yield (
            f"Sensitivity is also given at a specificity of {points[0]['target']:g} or more, with "
            "the threshold found anew in each resample."
        )
        stated = " and ".join(f"{share:g}" for share in metrics["settings"]["prevalences"])
        by_bayes = f", and by Bayes' rule at {stated}" * bool(stated)
        yield f"Predictive values are given at the set's prevalence{by_bayes}."
    if (metrics.get("cancer") or {}).get("suspicion"):
        yield "The suspicion score is judged among the clusters found at the operating point."


def _levels(metrics: Metrics, key: str) -> list[Metrics]:
    """Return one result of every level that has it, for either endpoint."""
    endpoints = metrics, metrics.get("cancer") or {}
    levels = (level for each in endpoints for level in (each.get("classification") or {}).values())
    return [level[key] for level in levels if level.get(key)]
