"""A reader's review of images and detections.

``committee`` chooses the regions that ``cad suggest`` asks about. The rest is ``cad review``:
``sources`` lists the images, ``first_exams`` finds a few to read meanwhile, and ``worklist`` orders
their exams for one of the ``modes``. ``findings`` and ``pictures`` are what the reader sees.
``answers``, ``rows`` and ``marks_file`` keep what she says, ``session`` joins the two sides, and
``server`` puts ``routes`` behind the ``guard``. The page is in ``viewer/``.
"""
