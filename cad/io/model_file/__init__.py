"""Reading and writing the model file, which holds JSON and plain arrays and cannot run code."""

from cad.io.model_file.archive import read_model, write_model

__all__ = ["read_model", "write_model"]
