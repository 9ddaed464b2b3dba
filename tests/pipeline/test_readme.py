import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from pipeline.scenes import ball_box

ROOT = Path(__file__).parents[2]
README = (ROOT / "README.md").read_text(encoding="utf-8")


def test_the_examples_run(clips, tmp_path):
    shutil.copytree(clips, tmp_path / "clips")
    corners = ",".join(map(str, ball_box(0)))
    (tmp_path / "truth.csv").write_text(f"video,frame,x1,y1,x2,y2\nball/a.mp4,0,{corners}\n")
    for line in re.findall(r"^cotube (.* #.*)", README, re.MULTILINE):
        words = shlex.split(line.replace(" --live", ""), comments=True)  # That runs until it is stopped.
        words += ["--no-open"] if words[0] == "review" else []
        subprocess.run([sys.executable, "-m", "cotube", *words], cwd=tmp_path, check=True)
    (script,) = re.findall(r"```python\n(.*?)```", README, re.DOTALL)
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert printed.startswith("ball/a.mp4 0 ")
    assert printed.split()[-1] == "100.0"
    assert (tmp_path / "dataset" / "data.yaml").is_file()


def test_ci_calls_the_readme_s_test_command():
    (command,) = re.findall(r"^(python3 .*pytest)", README, re.MULTILINE)
    assert command in (ROOT / ".ci" / "run").read_text()


def test_links_between_the_pages_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\(([\w./-]+)[#)]", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
