"""The pages that walk through a job: their commands and links exist, and their code runs."""

import re
import shlex
from pathlib import Path

import pytest
from exporting.small_runs import Run, moving
from typer.main import get_command

import cotube
from cotube.cli.app import app

DOCS = Path(__file__).parents[1] / "docs"
PAGES = "training-set.md", "arena.md", "camera-trap.md", "troubleshooting.md", "python.md"


def text(page):
    return (DOCS / page).read_text(encoding="utf-8")


def script(page):
    (code,) = re.findall(r"```python\n(.*?)```", text(page), re.DOTALL)
    return code


@pytest.mark.parametrize("page", PAGES)
def test_the_commands_and_options_exist(page):
    commands = get_command(app).commands
    code = "\n".join(map("".join, re.findall(r"```(.*?)```|`(.*?)`", text(page), re.DOTALL)))
    for name, arguments in re.findall(r"^cotube (\w+) (.+)", code, re.MULTILINE):
        commands[name].make_context(name, shlex.split(arguments))
    options = {
        name for command in commands.values() for it in command.params for name in it.opts + it.secondary_opts
    }
    assert set(re.findall(r"[` ](--[a-z-]+)", text(page))) <= options


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_to_headings(page):
    for target, anchor in re.findall(r"\]\(([\w.-]*)#([\w-]+)\)", text(page)):
        headings = re.findall(r"^#+ (.*)", text(target or page), re.MULTILINE)
        assert anchor in [re.sub(r"[^\w -]", "", it).lower().replace(" ", "-") for it in headings], target


def test_the_arenas_script_measures_distance_and_speed(tmp_path, monkeypatch):
    Run(tmp_path).add("fly/trial-01.mp4", moving(range(4)))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    exec(script("arena.md"), names := {})
    assert names["boxes"].distance.sum() == 12
    assert names["boxes"].speed[1:].tolist() == pytest.approx([40] * 3)
    assert Path("paths.png").is_file()


def test_the_camera_traps_script_saves_a_picture_of_each_visit(tmp_path, monkeypatch):
    Run(tmp_path).add("ford/a.mp4", {}, length=2).add("ford/b.mp4", moving(range(4)))
    monkeypatch.chdir(tmp_path)
    cotube.export("out", "report", format="visits")
    exec(script("camera-trap.md"), {})
    assert [path.name for path in Path("report").glob("*.jpg")] == ["visit-1.jpg"]
