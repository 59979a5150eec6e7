"""Evaluating detectors on ``images`` and learners on ``tables``; ``record`` saves the former."""
