"""Read the exports in a folder with other projects' readers, and print what each saw as JSON.

This runs as a script, in an environment that has those readers and need not have cotube.
Each reader gives rows of name, label, x1, y1, x2, y2, in the reader's own frame numbers and pixels.
"""

import json
import sys
from contextlib import redirect_stdout
from pathlib import Path

import datumaro
import supervision
import trackeval
from label_studio_sdk.label_interface import LabelInterface

AGAIN = {"voc": {"label_map": "source"}}


def by_supervision(*datasets):
    return [
        [Path(path).stem, dataset.classes[index], *box]
        for dataset in datasets
        for path, _, found in dataset
        for box, index in zip(found.xyxy.tolist(), found.class_id.tolist(), strict=True)
    ]


def by_datumaro(path, format, **options):
    dataset = datumaro.Dataset.import_from(str(path), format, **options)
    labels = dataset.categories()[datumaro.AnnotationType.label]
    return [
        [item.id, labels[box.label].name, *map(float, box.points), box.attributes]
        for item in dataset
        for box in item.annotations
        if box.type == datumaro.AnnotationType.bbox
    ]


def by_label_studio(root):
    interface = LabelInterface((root / "config.xml").read_text())
    interface.validate()
    tasks = json.loads((root / "tasks.json").read_text())
    return {
        "labels": interface.get_control("label").labels,
        "errors": [
            interface.validate_prediction(task["predictions"][0], return_errors=True) for task in tasks
        ],
    }


def by_trackeval(root):
    """Score a tracker that gives every box of the truth, unsure ones included."""
    (tracker := root / "trackers" / "perfect" / "data").mkdir(parents=True)
    for truth in (root / "scored").glob("*/gt/gt.txt"):
        rows = [",".join(row.split(",")[:6]) + ",1,-1,-1,-1\n" for row in truth.read_text().split()]
        (tracker / f"{truth.parents[1].name}.txt").write_text("".join(rows))
    places = {"GT_FOLDER": "scored", "SEQMAP_FILE": "scored/seqmap.txt", "TRACKERS_FOLDER": "trackers"}
    dataset = trackeval.datasets.MotChallenge2DBox(
        {"SKIP_SPLIT_FOL": True} | {key: str(root / place) for key, place in places.items()}
    )
    counts = {}
    for name in dataset.seq_list:
        data = dataset.get_preprocessed_seq_data(dataset.get_raw_seq_data("perfect", name), "pedestrian")
        counts[name] = [data["num_gt_dets"], data["num_tracker_dets"]]
    return counts


def read(root):
    yolo, coco, voc, load = root / "yolo", root / "coco", root / "voc", supervision.DetectionDataset
    parts = ("train", "val")
    # What a round trip through another tool leaves: none of cotube's extra fields.
    load.from_coco(str(coco / "images/train"), str(coco / "annotations/instances_train.json")).as_coco(
        annotations_path=str(root / "coco-again.json")
    )
    datumaro.Dataset.import_from(str(coco), "coco_instances").export(str(root / "cvat-again"), "cvat")
    for format in ("voc", "yolo_ultralytics"):
        again = datumaro.Dataset.import_from(str(coco), "coco_instances")
        again.export(str(root / f"{format}-again"), format, save_media=True, **AGAIN.get(format, {}))
    return {
        "supervision yolo": by_supervision(
            *(
                load.from_yolo(f"{yolo}/images/{it}", f"{yolo}/labels/{it}", f"{yolo}/data.yaml")
                for it in parts
            )
        ),
        "supervision coco": by_supervision(
            *(
                load.from_coco(f"{coco}/images/{it}", f"{coco}/annotations/instances_{it}.json")
                for it in parts
            )
        ),
        "supervision voc": by_supervision(load.from_pascal_voc(f"{voc}/JPEGImages", f"{voc}/Annotations")),
        "datumaro coco": by_datumaro(coco, "coco_instances"),
        "datumaro yolo": by_datumaro(yolo, "yolo"),
        "datumaro voc": by_datumaro(voc, "voc_detection"),
        "datumaro mot": {it.name: by_datumaro(it, "mot_seq") for it in (root / "mot").glob("*@all")},
        "datumaro cvat": {
            it.name: by_datumaro(it, "cvat") for it in (root / "cvat").glob("annotations/*.xml")
        },
        "datumaro unsure mot": by_datumaro(root / "scored" / "cat--a.mp4@all", "mot_seq"),
        "trackeval": by_trackeval(root),
        "label studio": by_label_studio(root / "label-studio"),
    }


if __name__ == "__main__":
    with redirect_stdout(sys.stderr):
        seen = read(Path(sys.argv[1]))
    print(json.dumps(seen))
