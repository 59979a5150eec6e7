"""Studies of readers.

``agreement`` compares readers with each other. ``ratings`` holds their ratings of cases in several
modes, from a table or by way of ``exam_ratings`` from the viewer's files, and ``modes`` compares
those modes by the method in ``obuchowski_rockette``.
"""
