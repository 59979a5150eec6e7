"""From arrays to numbers: ``measurement`` finds the ``breast``, then its ``grid`` or ``specks``."""
