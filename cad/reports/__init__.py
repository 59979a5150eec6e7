"""HTML pages: a run's ``index``, the report of an ``evaluation``, and a reader's ``questions``.

``pages`` fills their templates.
"""
