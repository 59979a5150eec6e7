"""Finding the breast in an image.

``pose`` turns it to one orientation, and ``tissue`` cuts out the picture that is measured.
"""

from cad.features.breast.outline import Breast, find_breast

__all__ = ["Breast", "find_breast"]
