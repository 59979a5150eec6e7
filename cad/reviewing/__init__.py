"""A reader's review of images and detections.

``committee`` chooses the regions that ``cad suggest`` asks about. The rest is ``cad review``:
``sources`` lists the images, ``worklist`` ranks their exams, ``findings`` and ``pictures`` are what
the reader sees, ``answers`` and ``marks_file`` keep what the reader says, and ``server`` puts
``routes`` behind the ``guard``. The page is in ``viewer/``.
"""
