"""Errors that a user can mend. Each message names the file, the cause and the way out."""

import errno

_WAYS_OUT = {
    errno.ENOSPC: "Free some space or choose another folder.",
    errno.EDQUOT: "Free some space or choose another folder.",
    errno.ENAMETOOLONG: "Give the file or its folder a shorter name.",
    errno.EACCES: "Check its permissions, or choose another folder.",
}


class CadError(Exception):
    """The base of every error that is a user's to mend, rather than a bug."""


class ImageError(CadError):
    """A file or array cannot be used as a mammogram."""


class DatasetError(CadError):
    """A data set or table cannot be read, or does not suit the job."""


class ModelError(CadError):
    """A model file cannot be used."""


class ResultsError(CadError):
    """Results cannot be written, or saved ones cannot be read."""


class SettingsError(CadError, ValueError):
    """An argument is out of range, or contradicts another."""


def way_out(error: OSError) -> str:
    """Say what to do about a file that cannot be written."""
    return _WAYS_OUT.get(error.errno or 0, "Choose another folder.")
