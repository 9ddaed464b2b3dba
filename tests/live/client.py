"""What the live page says to its server, without a browser."""

import json
import time

import httpx


def connect(address):
    return httpx.Client(base_url=address, trust_env=False, timeout=60)


def step(video, frame, *boxes, names=None, partial=False):
    hint = {"boxes": [list(map(float, box)) for box in boxes], "names": names or [""] * len(boxes)}
    return {"video": video, "stretches": [[frame, frame + 1, hint | {"partial": partial}]]}


def withdrawal(video, start, stop):
    return {"video": video, "stretches": [[start, stop, None]]}


def send(client, *steps):
    """Return each video's summary after these steps, by name."""
    news = client.post("news", json={"steps": steps}).raise_for_status().json()
    return {video["name"]: video for video in news["videos"]}


def rows(client, summary):
    """Return the `x1, y1, x2, y2, score, track` rows that the player would show, by frame."""
    script = client.get(summary["details"]).raise_for_status().text
    return dict(json.loads(script.partition(" = ")[2].removesuffix(";\n"))["found"])


def wait_until(client, holds):
    """Return the server's activity once a condition holds of it."""
    deadline = time.monotonic() + 240
    while not holds(activity := client.get("news?since=1000000").json()["activity"]):
        assert time.monotonic() < deadline, activity
        time.sleep(0.1)
    return activity
