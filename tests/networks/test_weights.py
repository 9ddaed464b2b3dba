import hashlib
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib.util import find_spec
from pathlib import Path

import pytest

from cotube.errors import UsageError
from cotube.networks import graph
from cotube.networks.backbone import Backbone
from cotube.networks.weights import MODELS

SMALL = MODELS["dinov2-small"]
CONTENT = b"some weights"
FETCH = f"""if True:
    import sys
    from huggingface_hub import constants  # As in a notebook that has used the hub already.
    from cotube.networks.weights import Model, checked_weights
    model = Model("some/model", "{"a" * 40}", "{hashlib.sha256(CONTENT).hexdigest()}", 1)
    try:
        print(checked_weights(model, None).resolve(), end="")
    except Exception as error:
        sys.exit(f"{{type(error).__name__}}: {{error}}")
"""


@pytest.fixture
def fetch(tmp_path):
    """Fetch weights in a new process, with empty caches, from a hub on loopback that notes each request."""
    requests = []

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            requests.append((self.path, str(self.headers)))
            self.send_response(401 if self.path.startswith("/private") else 200)
            for header in {
                "X-Repo-Commit": "a" * 40,
                "ETag": "b" * 64,
                "Content-Length": len(CONTENT),
            }.items():
                self.send_header(*header)
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(CONTENT)

    def run(prefix="", proxy="", **more):
        clean = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        hub = {"HF_HOME": str(tmp_path), "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}{prefix}"}
        if proxy:
            hub["all_proxy"] = f"{proxy}://127.0.0.1:{server.server_port}"
        requests.clear()
        ended = subprocess.run(
            [sys.executable, "-c", FETCH], env=clean | hub | more, capture_output=True, text=True
        )
        return ended.stdout, ended.stderr, requests.copy()

    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield run
        server.shutdown()


@pytest.fixture
def graphs(tmp_path, monkeypatch):
    """An empty folder in place of the user's cache."""
    monkeypatch.setattr(graph, "user_cache_path", lambda *_, **__: tmp_path)
    return tmp_path


def test_a_download_is_announced_asks_for_the_file_alone_and_happens_once(fetch):
    path, messages, requests = fetch()
    assert "Downloading some/model (1 MB)" in messages
    assert {address for address, _ in requests} == {f"/some/model/resolve/{'a' * 40}/model.safetensors"}
    assert not any("torch" in agent or "agent/" in agent for _, agent in requests)
    assert fetch() == fetch(HF_HUB_OFFLINE="1") == (path, "", [])


def test_with_no_network_and_no_weights_the_error_says_what_to_do(fetch):
    _, messages, requests = fetch(HF_HUB_OFFLINE="1")
    assert messages.startswith("CotubeError: The weights of some/model could not be downloaded")
    assert "model.safetensors as FOLDER/model.safetensors and pass --weights FOLDER" in messages
    assert not requests


def test_a_failed_download_keeps_the_librarys_message(fetch):
    refused = fetch("/private")[1]
    assert "401" in refused
    assert "internet" not in refused
    if not find_spec("socksio"):
        assert "socksio" in fetch(proxy="socks5")[1]


def test_a_timeout_of_decades_does_not_stop_the_download(fetch):
    assert Path(fetch(HF_HUB_ETAG_TIMEOUT="1500000000")[0]).read_bytes() == CONTENT


def test_the_users_token_is_not_sent(fetch):
    path, _, requests = fetch(HF_TOKEN="hf_secret")
    assert Path(path).read_bytes() == CONTENT
    assert not any("hf_secret" in headers for _, headers in requests)


def test_the_remedy_for_a_damaged_download_works(fetch):
    path, *_ = fetch()
    Path(path).chmod(0o600)
    os.truncate(path, 4)
    assert f"Delete {path} and run again" in fetch()[1]
    Path(path).unlink()
    assert fetch()[0] == path


def test_a_damaged_graph_is_rebuilt_and_a_sound_one_is_kept(graphs, weights_folder):
    model = Backbone(SMALL, weights_folder)
    model.prepare()
    (graph,), (positions,) = graphs.glob("*.onnx"), graphs.glob("*.npy")
    written = graph.stat().st_mtime_ns
    model.prepare()
    assert graph.stat().st_mtime_ns == written
    for file, damage in (
        (graph, lambda data: data[:9999] + bytes(64) + data[10063:]),
        (positions, lambda _: b""),
    ):
        sound = file.read_bytes()
        file.write_bytes(damage(sound))
        model.prepare()
        assert hashlib.sha256(file.read_bytes()).digest() == hashlib.sha256(sound).digest()


def test_a_folder_without_weights_is_refused_at_once(tmp_path):
    with pytest.raises(UsageError, match=r"not a folder with model.safetensors in it. Save https://"):
        Backbone(SMALL, tmp_path)


def test_other_weights_are_refused_although_a_converted_graph_exists(tmp_path):
    Backbone(SMALL).prepare()
    (tmp_path / "model.safetensors").write_bytes(CONTENT)
    with pytest.raises(UsageError, match="is not the weights of facebook/dinov2-with-registers-small"):
        Backbone(SMALL, tmp_path).prepare()


def test_onnx_runtimes_telemetry_is_off_before_it_is_imported():
    script = """if True:
        import os, sys, numpy
        def watch(event, arguments):
            if event == "import" and arguments[0] == "onnxruntime":
                print(os.environ.get("ORT_DISABLE_TELEMETRY"))
        os.environ.pop("ORT_DISABLE_TELEMETRY", None)
        sys.addaudithook(watch)
        from cotube.networks.backbone import Backbone
        from cotube.networks.weights import MODELS
        Backbone(MODELS["dinov2-small"])(numpy.zeros((28, 28, 3), numpy.uint8))
    """
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["1"]
