"""Installing: the Makefile, and the platforms that are asked for pygraphviz."""

import re
import runpy
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[1]


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
def test_make_sets_up_a_venv_again_if_it_failed_halfway():
    for name in "Makefile", "pyproject.toml":
        shutil.copy(ROOT / name, name)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", ".venv"], check=True)
    assert "-m venv .venv" in subprocess.check_output(["make", "-n", "test"], text=True)


def test_the_demo_runs_without_the_dependencies_that_it_does_not_install():
    installed = re.search("DEMO_NEEDS := (.*)", (ROOT / "Makefile").read_text())[1].split()
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    stated = project["tool"]["hatch"]["metadata"]["hooks"]["custom"]["dependencies"]
    lacking = {Requirement(text).name for text in stated}.difference(installed)
    script = (
        f"import sys; sys.modules.update(dict.fromkeys({lacking})); from dagovb.cli import main; "
        "sys.exit(main(['analyze', 'examples/college.dag']))"
    )
    assert "Confirmed" in subprocess.check_output([sys.executable, "-c", script], cwd=ROOT).decode()


@pytest.mark.parametrize(
    ("system", "machine", "tag", "has_wheel"),
    [
        ("linux", "x86_64", "manylinux_2_28_x86_64", True),
        ("linux", "aarch64", "manylinux_2_28_aarch64", True),
        ("darwin", "arm64", "macosx_11_0_arm64", True),
        ("win32", "AMD64", "win_amd64", True),
        ("linux", "x86_64", "musllinux_1_2_x86_64", False),
        ("linux", "x86_64", "manylinux_2_17_x86_64", False),
        ("linux", "ppc64le", "manylinux_2_28_ppc64le", False),
        ("win32", "ARM64", "win_arm64", False),
        ("freebsd14", "amd64", "freebsd_14_amd64", False),
    ],
)
def test_pygraphviz_is_required_just_where_it_has_a_wheel(
    system, machine, tag, has_wheel, monkeypatch
):
    monkeypatch.setattr("packaging.tags.platform_tags", lambda: [tag])
    hook = runpy.run_path(ROOT / "hatch_build.py")["Dependencies"]
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    metadata = {}
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", system)
        hook(ROOT, settings["tool"]["hatch"]["metadata"]["hooks"]["custom"]).update(metadata)
    platform = {"sys_platform": system, "platform_machine": machine}
    lines = map(Requirement, metadata["dependencies"])
    names = {line.name for line in lines if not line.marker or line.marker.evaluate(platform)}
    assert ("pygraphviz" in names, "numpy" in names) == (has_wheel, True)
