"""Finding and measuring every speck that could be calcium.

``bands`` filters the tissue, ``candidates`` picks its peaks, and ``shape`` and ``context`` describe
each. ``network`` weighs them, and ``groups`` describes the blocks around the strongest.
"""

from cad.features.specks.finding import N_SPECK_FEATURES, find_specks

__all__ = ["N_SPECK_FEATURES", "find_specks"]
