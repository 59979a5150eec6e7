"""Detection in tomosynthesis: ``slabs`` are searched as images, and their findings merged."""

from cad.detection.volumes.pictures import SlabPictures
from cad.detection.volumes.search import VolumeSearch

__all__ = ["SlabPictures", "VolumeSearch"]
