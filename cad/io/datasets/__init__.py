"""Data sets: images with their annotations and patients.

``layouts`` has a reader for each way that one may lie on disk. ``discovery`` finds the images to
process among the paths that a user names.
"""

from cad.io.datasets.reading import Survey, problem_list, read_dataset, survey_dataset

__all__ = ["Survey", "problem_list", "read_dataset", "survey_dataset"]
