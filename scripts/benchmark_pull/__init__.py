"""Pulling from a real Orthanc against a plain download of the same files."""
