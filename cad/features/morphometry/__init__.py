"""Calcifications as shapes: their ``segmentation``, ``measures`` and BI-RADS ``descriptors``.

A cluster's ``profile`` is what its descriptors are learnt from.

OpenCV does the geometry, and the tests hold it to scikit-image's region properties, which take
longer to import than all of this takes to run.
"""
