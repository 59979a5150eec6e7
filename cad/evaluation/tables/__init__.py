"""Comparing learners on a table: the ``trials``, their ``summary``, and ``paired_tests``."""
