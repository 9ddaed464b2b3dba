import shutil

import numpy as np
import PIL.Image
from exporting.small_runs import moving, tube

from cotube.exporting import Reason, export
from cotube.types import Video


def test_each_sure_instance_is_cut_out_once_into_its_class_and_part(run):
    run.add("cat/a.mp4", moving(range(3)), complete=((0, 0.1),)).add(
        "cat/b.mp4", moving([0, 1]), scores={0: 0.2}
    )
    run.add("c.mp4", moving([0]), label="../a:b")
    run.store(tubes=(*run.result.tubes, tube("cat/a.mp4", {0: (0, 0, 30, 50)}, track=1, label="cat")))
    summary = export(run.out, run.dataset, "crops")
    crops = {it.name: it for it in run.dataset.rglob("*.jpg")}
    assert {name: it.parent.name for name, it in crops.items()} == {
        "cat--a.mp4@000000-0.jpg": "cat",
        "cat--a.mp4@000000-1.jpg": "cat",
        "cat--b.mp4@000001-0.jpg": "cat",
        "c.mp4@000000-0.jpg": "~2E.~2Fa~3Ab",
    }
    assert {it.parents[1].name for it in crops.values()} == {"train", "val"}
    assert summary.left_out == {Reason.UNSURE: 1, Reason.DUPLICATE: 2}
    with PIL.Image.open(crops["cat--b.mp4@000001-0.jpg"]) as crop:
        assert crop.size == (16, 30)
        assert np.min(crop) > 200


def test_visits_has_a_row_for_each_track_and_each_video_without_one_and_needs_no_footage(run):
    run.add("cat/a.mp4", moving([1, 2, 4]), length=9, scores={1: 0.6, 2: 0.9, 4: 0.6})
    run.add("=b,c.mp4", {}, length=2).add("d.mp4", moving([0])).add("e.mp4", {}, length=2, analysed=(0, 1))
    second = tube("cat/a.mp4", moving([7]), {7: 0.2}, track=1, label="cat")
    run.store(
        tubes=(*run.result.tubes, second), videos=(*run.result.videos, Video(name="f.mp4", status="failed"))
    )
    run.hint("d.mp4,,,,,")
    export(run.out, run.dataset)
    shutil.rmtree(run.clips)
    assert "5 videos, 2 tracks" in str(export(run.out, run.dataset, "visits"))
    assert (run.dataset / "visits.csv").read_text().splitlines() == [
        "video,label,track,first_frame,last_frame,first_time,last_time,frames,score,best_frame,status",
        '"\'=b,c.mp4",,,,,,,,,,nothing found',
        "cat/a.mp4,cat,0,1,4,0.100,0.400,3,0.700,2,found",
        "cat/a.mp4,cat,1,7,7,0.700,0.700,1,0.200,7,unsure",
        "d.mp4,,,,,,,,,,rejected",
        "e.mp4,,,,,,,,,,nothing found in the part searched",
        "f.mp4,,,,,,,,,,failed",
    ]
    assert (run.dataset / "data.yaml").is_file()
