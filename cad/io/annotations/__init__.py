"""What a reader drew in another tool.

``formats`` reads each tool's files into the ``shapes`` that all share, and ``masks`` reads
pictures. ``labels`` says what a shape's name means, unless the user's ``meanings`` do, and
``regions`` groups single calcifications.
"""
