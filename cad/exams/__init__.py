"""From images to breasts and exams.

``grouping`` says which images belong together.
"""

from cad.exams.grouping import Exam, Placement, Side, group_exams, place_images

__all__ = ["Exam", "Placement", "Side", "group_exams", "place_images"]
