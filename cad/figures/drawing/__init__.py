"""Pictures of tissue: an ``overlay``, a ``gallery`` of close-ups, and an image's ``inspection``.

They draw ``views`` of the breast, ``spots`` and other ``elements`` on a ``surface``.
"""
