"""From arrays to numbers: a ``measurement`` of the ``breast``, on a ``grid`` or at ``specks``."""
