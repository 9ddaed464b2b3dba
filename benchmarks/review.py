"""How fast the live review answers, and what its "Next" is worth. Prints Markdown.

usage: python benchmarks/review.py {times,curve} FIELD -o RUNS [--scenes NAME ...] [--rounds N] [--frames N]

times   Edits, clicks and frames are asked of a real server, while it is idle and while it learns.
curve   A simulated reviewer answers frames from the truth: those that "Next" offers, or frames taken evenly.
        Each round answers --frames more in each scene, and then updates the run. Frames that either
        reviewer answered in any round are not scored. Scenes with loose truth are left out.

FIELD is as for field.py. RUNS/SCENE is a run without hints, which is made if need be and then copied.
"""

import argparse
import shutil
import time
from collections import defaultdict
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import numpy as np
from field import figures
from scenes import field_scenes, table
from scipy.stats.qmc import Halton

import cotube
from cotube.boxes import centre
from cotube.formats.hints import apply_hints, merged, stored_hints
from cotube.jobs.relink import relinked
from cotube.live.steps import Step, save_steps
from cotube.review.spots import doubtful_spots
from cotube.types import Hint


def by_next(result, hints, unanswered, _):
    """Return the frame with truth that is nearest to the heaviest spot."""
    names = {name for name, _ in unanswered}
    spots = [
        (weight, video.name, frame)
        for video in result.videos
        if video.name in names and video.frame_count
        for frame, weight in doubtful_spots(result, video, hints.boxes_by_frame(video.name))[:1]
    ]
    _, name, frame = max(spots, default=(0, *unanswered[0]))
    return min(unanswered, key=lambda place: (place[0] != name, abs(place[1] - frame)))


def evenly(_, __, unanswered, turn):
    """Return the frame at 1/2 of the footage, then at 1/4, 3/4, 1/8 and so on."""
    return unanswered[int(Halton(1, scramble=False).random(turn + 2)[-1, 0] * len(unanswered))]


def reviewed(scene, out, choose, rounds, frames):
    """Yield the result before and after each round, with the boxes drawn so far."""
    result, unanswered, drawn, turns = cotube.load(out), sorted(scene.truth), 0, count()
    names = [video.name for video in result.videos]
    yield result, drawn
    for _ in range(rounds):
        for _ in range(min(frames, len(unanswered) - 1)):
            name, frame = place = choose(result, stored_hints(out, names), unanswered, next(turns))
            unanswered.remove(place)
            found, true = result.boxes_by_frame(name).get(frame, np.empty((0, 4))), scene.truth[place]
            drawn += len(true) - scene.right(found, true).sum()
            save_steps(out, [Step(name, {frame: Hint(true)})], names)
            hints = stored_hints(out, names)
            result = apply_hints(relinked(result, name, hints) or result, hints)
        yield (result := cotube.update(out)), drawn


def curve(scenes, copy_of, options):
    rows, steps = {}, range(options.rounds + 1)
    for scene in (scene for scene in scenes if not scene.loose):
        histories, answered = [], cotube.Result()
        for choose in by_next, evenly:
            out = copy_of(scene)
            histories.append(list(reviewed(scene, out, choose, options.rounds, options.frames)))
            answered = merged(answered, stored_hints(out))
        rows[scene.name] = np.array(
            [[(drawn, figures(scene, result, answered)[0]) for result, drawn in own] for own in histories]
        ).transpose(1, 0, 2)
    means = np.mean(list(rows.values()), axis=0)
    titles = ["Next: boxes drawn", "Next: F1", "Evenly: boxes drawn", "Evenly: F1"]
    table(["Frames answered", *titles], {step * options.frames: means[step].ravel() for step in steps})
    print()
    table(
        ["Scene", "F1 at first", *titles],
        {name: [own[0, 0, 1], *own[-1].ravel()] for name, own in rows.items()},
    )


def times(scenes, copy_of, options):
    rows = {}
    for scene in scenes:
        with (
            cotube.live_review(copy_of(scene)) as address,
            httpx.Client(base_url=address, trust_env=False, timeout=600) as client,
        ):
            rows[scene.name] = timed(scene, client, options.frames)
    titles = ["Longest video, s", "Edit, ms", "Edit while learning, ms", "Frame, ms", "Click, ms"]
    table(["Scene", *titles, "Clicks right, %", "Learnt, s"], rows)


def timed(scene, client, tries):
    """Return the median times on a scene's longest video. An edit ends when the page has all of its boxes."""
    news, spent, hits = client.get("news").json(), defaultdict(list), []
    video = max(
        news["videos"], key=lambda video: video["frames"] * any(n == video["name"] for n, _ in scene.truth)
    )
    boxed = [
        (at, own) for (name, at), own in sorted(scene.truth.items()) if name == video["name"] and len(own)
    ]
    chosen = [boxed[index] for index in np.linspace(0, len(boxed) - 1, 2 * tries).astype(int)]

    def ask(kind, *requests):
        began = time.perf_counter()
        answers = [client.request("POST" if body else "GET", path, json=body) for path, body in requests]
        spent[kind].append(1000 * (time.perf_counter() - began))
        assert all(answer.is_success for answer in answers), answers[0].text
        return answers[0]

    def edit(kind, frame, boxes):
        hint = {"boxes": boxes.tolist(), "names": [""] * len(boxes), "partial": False}
        steps = [{"video": video["name"], "stretches": [[frame, frame + 1, hint]]}]
        ask(kind, (f"news?since={news['revision']}", {"steps": steps}), (video["details"], None))

    def wait_until(holds):
        while not holds(activity := client.get(f"news?since={2**31}").json()["activity"]):
            assert not activity.get("failed"), activity["message"]
            time.sleep(0.05)

    for frame, boxes in chosen:
        ask("frame", (f"frames/{video['id']}/{frame}", None))
        click = {"video": video["name"], "frame": frame, "point": centre(boxes[0]).tolist()}
        box = ask("click", ("segment", click)).json()["box"]
        hits.append(box is not None and scene.fits(np.array([box]), boxes[:1]).max() > 0.5)
    for frame, boxes in chosen[::2]:
        edit("idle", frame, boxes)
    began = time.perf_counter()
    wait_until(lambda activity: "step" not in activity)
    learnt = time.perf_counter() - began
    edit("idle", *chosen[1])
    wait_until(lambda activity: activity.get("total") or "step" not in activity)
    for frame, boxes in chosen[3::2]:
        edit("busy", frame, boxes)
    medians = [np.median(spent[kind] or [np.nan]) for kind in ("idle", "busy", "frame", "click")]
    return [video["frames"] / (video["fps"] or np.nan), *medians, 100 * np.mean(hits), learnt]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("measure", choices=["times", "curve"])
    parser.add_argument("field", type=Path)
    parser.add_argument("-o", "--out", type=Path, required=True)
    parser.add_argument("--scenes", nargs="+")
    parser.add_argument("--rounds", type=int, default=4)
    parser.add_argument("--frames", type=int, default=3, help="answered in a round, or timed")
    parser.add_argument("--config", type=Path)
    options = parser.parse_args()
    scenes = [
        scene for scene in field_scenes(options.field) if scene.name in (options.scenes or [scene.name])
    ]
    with TemporaryDirectory() as folder:
        numbers = count()

        def copy_of(scene):
            run = cotube.localize(scene.folder / "clips", options.out / scene.name, config=options.config).out
            if (run / "hints.csv").exists():
                parser.error(f"{run} has hints. Give another folder.")
            return shutil.copytree(run, Path(folder) / str(next(numbers)))

        {"times": times, "curve": curve}[options.measure](scenes, copy_of, options)


if __name__ == "__main__":
    main()
