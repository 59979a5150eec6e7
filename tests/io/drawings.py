"""Named boxes, written as each annotation tool writes them."""

import json
import plistlib

import roifile


def _write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, dict):
        content = json.dumps(content, indent=1)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def imagej(folder, boxes, _size, stem="a"):
    kind = roifile.ROI_TYPE.RECT
    rois = [
        roifile.ImagejRoi(roitype=kind, name=name, left=x0, top=y0, right=x1, bottom=y1)
        for name, (x0, y0, x1, y1) in boxes.items()
    ]
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{stem}.{'roi' if len(rois) == 1 else 'zip'}"
    roifile.roiwrite(path, rois[0] if len(rois) == 1 else rois)
    return path


def horos(folder, boxes, _size, stem="a"):
    rois = [
        {"Name": name, "Type": 6, "Point_px": [f"({x:f}, {y:f})" for x, y in _corners(box)]}
        for name, box in boxes.items()
    ]
    return _write(folder / f"{stem}.xml", plistlib.dumps({"Images": [{"ROIs": rois}]}))


def markups(folder, *listed, stem="a"):
    return _write(folder / f"{stem}.mrk.json", {"@schema": "markups-schema", "markups": listed})


def slicer(folder, boxes, _size, stem="a", spacing_mm=0.1):
    listed = [
        {
            "type": "ROI",
            "coordinateSystem": "LPS",
            "center": [(x0 + x1 - 1) / 2 * spacing_mm, (y0 + y1 - 1) / 2 * spacing_mm, 0],
            "size": [(x1 - x0) * spacing_mm, (y1 - y0) * spacing_mm, 1],
            "orientation": [-1, 0, 0, 0, -1, 0, 0, 0, 1],
            "controlPoints": [{"label": f"{name}-1", "position": [0, 0, 0]}],
        }
        for name, (x0, y0, x1, y1) in boxes.items()
    ]
    return markups(folder, *listed, stem=stem)


def labelme_shapes(folder, shapes, size, stem="a", flags=None):
    listed = [{"label": name, "shape_type": kind, "points": at} for name, kind, at in shapes]
    about = {"imagePath": f"..\\{stem}.png", "imageWidth": size[0], "imageHeight": size[1]}
    return _write(folder / f"{stem}.json", {"flags": flags or {}, "shapes": listed, **about})


def labelme(folder, boxes, size, stem="a"):
    shapes = [(name, "rectangle", _corners(box)[3::-2]) for name, box in boxes.items()]
    return labelme_shapes(folder, shapes, size, stem)


def coco(folder, boxes, size, stem="a", empty=()):
    images = [
        {"id": index, "file_name": f"{each}.dcm", "width": size[0], "height": size[1]}
        for index, each in enumerate([stem, *empty], start=5)
    ]
    annotations = [
        {"image_id": 5, "category_id": index, "bbox": [x0, y0, x1 - x0, y1 - y0]}
        for index, (x0, y0, x1, y1) in enumerate(boxes.values(), start=1)
    ]
    categories = [{"id": index, "name": name} for index, name in enumerate(boxes, start=1)]
    fields = {"images": images, "annotations": annotations, "categories": categories}
    return _write(folder / "instances.json", fields)


def voc(folder, boxes, size, stem="a"):
    corners = "<xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax>"
    objects = "".join(
        f"<object><name>{name}</name><bndbox>{corners.format(*box)}</bndbox></object>"
        for name, box in boxes.items()
    )
    sizes = "<size><width>{}</width><height>{}</height></size>".format(*size)
    return _write(folder / f"{stem}.xml", f"<annotation>{sizes}{objects}</annotation>")


def yolo(folder, boxes, size, stem="a"):
    width, height = size
    lines = [
        f"{index} {(x0 + x1) / 2 / width:f} {(y0 + y1) / 2 / height:f} "
        f"{(x1 - x0) / width:f} {(y1 - y0) / height:f}\n"
        for index, (x0, y0, x1, y1) in enumerate(boxes.values())
    ]
    _write(folder / "classes.txt", "\n".join(boxes))
    return _write(folder / f"{stem}.txt", "".join(lines))


def _corners(box):
    x0, y0, x1, y1 = box
    return [[x0, y0], [x1, y0], [x1, y1], [x0, y1]]


TOOLS = [imagej, horos, slicer, labelme, coco, voc, yolo]
