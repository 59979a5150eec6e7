"""Matplotlib charts: an evaluation's ``curves``, and a ``comparison`` of learners on a table.

``publication`` sizes and saves them. Importing any module here imports matplotlib.
"""
