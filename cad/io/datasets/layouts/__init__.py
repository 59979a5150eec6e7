"""The ways in which a data set may lie on disk. Each module reads one into a ``Listing``."""
