"""Evaluating a detector on images.

A ``protocol`` chooses ``patient_folds`` or ``block_folds``. ``scoring`` gives each image's
``outcomes``, from which come ``froc``, ``detection_summary`` and the ``contrast`` of two
evaluations. ``block_tally`` counts blocks.
"""
