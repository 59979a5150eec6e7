"""From images to breasts and exams.

``grouping`` says which images belong together, ``pairing`` finds a cluster again in the other view
by its distance from the ``nipple``, and ``tables`` sums up a run.
"""

from cad.exams.grouping import Exam, Placement, Side, group_exams, place_images
from cad.exams.pairing import find_partners

__all__ = ["Exam", "Placement", "Side", "find_partners", "group_exams", "place_images"]
