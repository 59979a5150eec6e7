"""Figures of saved results: ``drawing`` has pictures of tissue, and ``charts`` has plots."""
