"""Searching a volume in one pass over its slices, in memory that does not grow with them."""

import warnings
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace

from cad.core.findings import Cluster, Result
from cad.core.volume import Volume
from cad.detection.pipeline import Scorer, Search
from cad.detection.volumes.echoes import confirmed, distinct
from cad.detection.volumes.merging import merge
from cad.detection.volumes.others import merge_others, other_sightings
from cad.detection.volumes.pictures import MOST_CROPS, Crop, SlabPictures
from cad.detection.volumes.sightings import Grain, Seen, seen_in
from cad.detection.volumes.slabs import MOST_DECODERS, Slab, make_slabs, slab_spans

_MOST_SLABS_AT_ONCE = 2  # the network's maps take more memory than all else


@dataclass(frozen=True, eq=False)
class VolumeSearch:
    """What ``Search`` is to an image.

    Attributes:
        found: Every candidate. Merging never sees the threshold, so raising it shortens the list.
        pictures: To draw them on.
        slabs: What each showed. Which of its calcium is in no cluster depends on the threshold.
        stands_for: The sharpest sighting of each of their calcifications.
    """

    found: Result
    pictures: SlabPictures
    slabs: Sequence[Seen]
    stands_for: dict[int, Grain]

    @classmethod
    def of(cls, volume: Volume, scorer: Scorer, threads: int = 1) -> "VolumeSearch":
        """Search each slab as an image, on so many cores, and merge what they show."""
        spans, everything = slab_spans(volume), range(len(volume.slices))
        searchers = min(-(-threads // MOST_DECODERS), _MOST_SLABS_AT_ONCE)
        pool = ThreadPoolExecutor(min(threads, MOST_DECODERS + searchers))
        searching: deque[Future[tuple[Seen, list[Crop]]]] = deque()
        slabs: list[Seen] = []
        crops: list[Crop] = []

        def collect(leaving: int) -> None:
            while len(searching) > leaving:
                seen, cut = searching.popleft().result()
                slabs.append(seen)
                crops[:] = sorted([*crops, *cut], key=lambda crop: -crop.score)[:MOST_CROPS]

        # Each decoder silences warnings, and threads may not undo that in the right order.
        with warnings.catch_warnings(), pool:
            wanted = list(dict.fromkeys([*spans, everything]))
            for slab in make_slabs(volume, wanted, pool, threads):
                if slab.span in spans:
                    collect(leaving=searchers - 1)
                    searching.append(pool.submit(_search, slab, scorer))
                if slab.span == everything:
                    whole = slab.picture()
                del slab
            collect(leaving=0)
        grains = [grain for slab in slabs for grain in slab.grains]
        stands_for = confirmed(volume, distinct(volume, grains))
        pictures = SlabPictures(volume, whole, crops)
        return cls(merge(volume, slabs, stands_for), pictures, slabs, stands_for)

    def candidates(self) -> list[Cluster]:
        """Return every candidate, best first."""
        return list(self.found.clusters)

    def result(
        self, threshold: float = 0.0, model_name: str = "", model_sha256: str = ""
    ) -> Result:
        """Return the candidates that reach the threshold."""
        kept = self.found.keeping(lambda cluster: cluster.score >= threshold)
        result = replace(
            kept,
            model_name=model_name,
            model_sha256=model_sha256,
            threshold=threshold,
            blocks=tuple(block for block in kept.blocks if block.score >= threshold),
            nipple=kept.nipple if kept.clusters else None,
        )
        if result.others is None:
            return result
        seen = [s for slab in self.slabs for s in other_sightings(slab, result, self.stands_for)]
        return replace(result, others=tuple(merge_others(self.pictures.volume, seen)))


def _search(slab: Slab, scorer: Scorer) -> tuple[Seen, list[Crop]]:
    picture = slab.picture()
    seen = seen_in(slab, Search.of(scorer.method.measure(picture), scorer))
    return seen, [Crop.of(picture, each) for each in seen.sightings[: MOST_CROPS // 4]]
