"""Images with other tools' annotation files: beside them, or in a folder such as ``masks/``.

``pairing`` finds each file's image, and ``strays`` the files that seem to be annotations but are
in no known format.
"""

from cad.io.datasets.annotation_files.reading import UNMARKED, read

__all__ = ["UNMARKED", "read"]
