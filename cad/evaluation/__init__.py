"""Measuring detectors on ``images``, and learners on ``tables``.

``running`` tests images into a ``record``, which ``folder`` writes and reads back. ``cohort``
describes the patients, ``intervals`` says how far a result on them can be trusted, and ``leaks``
when it cannot.
"""
