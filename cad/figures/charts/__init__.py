"""Matplotlib charts: an evaluation's ``curves`` and ``flow``, and a ``comparison`` of learners.

``publication`` sizes and saves them. Importing any module here imports matplotlib.
"""
