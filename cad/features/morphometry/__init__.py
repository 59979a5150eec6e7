"""Calcifications as shapes: their ``segmentation``, ``measures`` and BI-RADS ``descriptors``.

OpenCV does the geometry, and the tests hold it to scikit-image's region properties, which take
longer to import than all of this takes to run.
"""
