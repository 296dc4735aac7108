"""gpuyard as others get it: from a wheel or a git URL, in a fresh virtual environment outside the checkout."""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest

from support.stacks import ROOT

pytestmark = pytest.mark.full

UV = Path(sys.executable).with_name("uv")
PACKAGES = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["package-dir"].values()
STACK = "ml/Pulumi.dev.yaml"


def run(folder, *command, status=0):
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "VIRTUAL_ENV"))}
    result = subprocess.run(command, cwd=folder, env=environment | {"COLUMNS": "200"}, capture_output=True, text=True)
    assert result.returncode == status, result.stdout + result.stderr
    assert "Traceback" not in result.stderr
    return result


def install(folder, requirement):
    """A function that runs the installed `gpuyard` in `folder`, where `init` has made a project."""
    run(folder, UV, "venv", "--python", sys.executable)
    run(folder, UV, "pip", "install", requirement)

    def gpuyard(*arguments, status=0):
        return run(folder, folder / ".venv/bin/gpuyard", *arguments, status=status)

    gpuyard("init", "ml")
    return gpuyard


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A copy of the project, because a build writes beside its sources."""
    folder = tmp_path_factory.mktemp("repository")
    for package in PACKAGES:
        shutil.copytree(ROOT / package, folder / package, ignore=shutil.ignore_patterns("__pycache__"))
    for file in ROOT.iterdir():
        if file.is_file() and not file.name.startswith("."):
            shutil.copy(file, folder)
    git = ("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false")
    for arguments in (["init"], ["add", "."], ["commit", "--message=all"]):
        run(folder, *git, *arguments)
    return folder


@pytest.fixture(scope="module")
def wheel(repository):
    run(repository, UV, "build", "--wheel")
    (built,) = repository.glob("dist/*.whl")
    return built


@pytest.fixture(scope="module")
def bare(wheel, tmp_path_factory):
    """The wheel, with no extra."""
    folder = tmp_path_factory.mktemp("bare")
    return folder, install(folder, wheel)


def test_the_wheel_holds_every_file_of_the_packages_below_gpuyard_and_nothing_else(repository, wheel):
    sources = [path for package in PACKAGES for path in (repository / package).rglob("*") if path.is_file()]
    with zipfile.ZipFile(wheel) as archive:
        held = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert held == {f"gpuyard/{path.relative_to(repository)}" for path in sources}
    assert held >= {f"gpuyard/{package}/py.typed" for package in PACKAGES}


def test_without_extras_it_checks_plans_and_renders_and_brings_neither_moto_nor_torch(bare):
    folder, gpuyard = bare
    installed = {each["name"] for each in json.loads(run(folder, UV, "pip", "list", "--format=json").stdout)}
    assert "pulumi" in installed and not installed & {"moto", "torch"}
    assert "error" not in {
        each["severity"] for each in json.loads(gpuyard("check", STACK, "--json").stdout)["findings"]
    }
    assert "g6.xlarge" in gpuyard("plan", STACK).stdout
    assert "aws:eks/cluster:Cluster" in gpuyard("render", STACK).stdout
    assert "rehearse" in gpuyard("--help").stdout


@pytest.mark.parametrize(
    ("command", "extra"),
    [(["rehearse", STACK], "sandbox"), (["sandbox", "start"], "sandbox"), (["validate", "--local"], "torch")],
)
def test_a_command_that_lacks_its_extra_says_which(bare, command, extra):
    _, gpuyard = bare
    assert f"`{extra}` extra" in gpuyard(*command, status=1).stderr


def test_the_readmes_own_commands_install_it_with_pip_and_rehearse_a_new_project(repository, tmp_path):
    commands = re.search(r"## Your own project.*?```sh\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
    run(tmp_path, "git", "clone", repository, "gpuyard")
    assert "rehearsed" in run(tmp_path / "gpuyard", "bash", "-ec", commands).stdout


@pytest.mark.long
def test_from_a_git_url_a_new_project_pins_that_commit_in_a_form_that_pip_takes(repository, tmp_path):
    install(tmp_path, f"gpuyard @ git+{repository.as_uri()}")
    commit = run(repository, "git", "rev-parse", "HEAD").stdout.strip()
    assert f"gpuyard @ git+file://localhost{repository}@{commit}" in (tmp_path / "ml/requirements.txt").read_text()
    run(tmp_path, sys.executable, "-m", "venv", "plain")
    run(tmp_path, "plain/bin/pip", "install", "--no-deps", "--requirement", "ml/requirements.txt")
