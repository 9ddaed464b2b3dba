"""The example notebook, in a real kernel."""

from pathlib import Path

import nbformat
from nbclient import NotebookClient

import cotube

EXAMPLE = Path(__file__).parents[2] / "examples" / "quickstart.ipynb"


def test_the_example_goes_from_clips_to_a_table_pictures_and_a_data_set(tmp_path, monkeypatch):
    # Without the user's own kernels, "python3" is this interpreter.
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / "jupyter"))
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    monkeypatch.delenv("MPLBACKEND", raising=False)
    notebook = nbformat.read(EXAMPLE, as_version=4)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()

    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert not [output for output in outputs if output.get("name") == "stderr"]
    overview, tracks, picture, plot = (output.data for output in outputs if "data" in output)
    assert overview["text/plain"].startswith("<Result: 1 video") and "<img" in overview["text/html"]
    assert "<table" in tracks["text/html"]
    assert "640x360" in picture["text/plain"] and "image/png" in picture and "image/png" in plot

    folder = tmp_path / "quickstart"
    assert len(cotube.load(folder / "out").boxes_by_frame("tank.mp4")[0]) == 6
    labels = [path.read_text().splitlines() for path in folder.glob("dataset/labels/*/*.txt")]
    assert labels and {len(lines) for lines in labels} == {6}
