"""Rebuilding the default model."""
