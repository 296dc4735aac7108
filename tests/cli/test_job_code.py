"""`gpuyard job --file FOLDER`: what is sent, and what the pod's own commands then do, run here by a real shell."""

import gzip
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from gpuyard.components.workloads.manifests import manifests
from gpuyard.operations.workloads.code.archive import packed
from gpuyard.operations.workloads.code.listing import listed
from gpuyard.operations.workloads.request import Request, prepare
from gpuyard.sandbox.cluster.kubelet.launch import expand
from support.projects import write
from support.workloads import JOB, container, placed, templates

SHOW = "import os, pkg.m; open('out', 'w'); print(pkg.m.X, os.path.basename(os.getcwd()))"
PROJECT = {"train.py": SHOW, "tools/go.py": SHOW, "pkg/__init__.py": "", "pkg/m.py": "X = 7", "pkg/types.py": "1/0"}
KEY = f"-----BEGIN {'OPENSSH PRIVATE'} KEY-----\n{'A' * 70}\n"


def prepared(paths, *words, **keys):
    keys = {"pool": "train", "image": JOB["image"]} | keys
    return prepare(Request("run", keys, words, list(map(Path, paths))), placed(JOB).team)


@pytest.fixture
def pod(tmp_path):
    """Runs a job's init container and command, with the pod's folders below `tmp_path`. Returns the output."""

    def run(paths, *words, programs=("sh", "cat", "tar", "gzip"), **keys):
        workload, code, findings, _ = prepared(paths, *words, **keys)
        assert workload, findings
        spec, root = next(templates(manifests(workload)))["spec"], tmp_path / "pod"
        (volume,) = (each["projected"] for each in spec["volumes"] if "projected" in each)
        maps = [each["configMap"] for each in volume["sources"]]
        write(root / "code-parts", {each["items"][0]["path"]: dict(code.parts)[each["name"]] for each in maps})
        for folder in ("code", "bin"):
            (root / folder).mkdir()
        for name, path in ({name: shutil.which(name) for name in programs} | {"python": sys.executable}).items():
            (root / "bin" / name).symlink_to(path)
        (root / "bin/python3").symlink_to(sys.executable)
        for each in (*spec["initContainers"], *spec["containers"]):
            command = [expand(word, {}).replace("/code", f"{root}/code") for word in each["command"]]
            variables = {"PATH": str(root / "bin"), "PYTHONPATH": "/from/the/image"}
            output = subprocess.check_output(command, cwd=f"{root}{each.get('workingDir', '')}", env=variables)
        return output.decode().strip()

    return run


@pytest.mark.parametrize(
    ("here", "path", "words", "start"),
    [
        ("home", "proj", ["python", "train.py"], "proj"),
        ("home", "proj/", ["python", "proj/train.py"], "code"),
        ("home", "proj", ["python", "tools/go.py"], "proj"),
        ("home", "proj", ["python", "./proj/tools/go.py"], "code"),
        ("home", "proj", ["python", "-m", "tools.go"], "proj"),
        ("home", "proj", ["cd proj && python train.py"], "proj"),
        ("home", "proj", ["python train.py >/dev/null && python tools/go.py"], "proj"),
        ("home/proj", ".", ["python", "tools/go.py"], "code"),
        ("home/proj/tools", "..", ["python", "go.py"], "tools"),
        ("home/proj/tools", "..", ["python", "../train.py"], "tools"),
        ("elsewhere", "../home/proj", ["python", "../home/proj/train.py"], "proj"),
        ("elsewhere", "TMP/home/proj", ["true && python TMP/home/proj/train.py"], "proj"),
        ("elsewhere", "TMP/home/proj", ["cd TMP/home/proj/tools && python go.py"], "tools"),
    ],
)
def test_a_script_finds_its_packages_however_it_is_named(pod, tmp_path, monkeypatch, here, path, words, start):
    write(tmp_path / "home/proj", PROJECT)
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / here)
    path, *words = (each.replace("TMP", str(tmp_path)) for each in (path, *words))
    assert pod([path], *words) == f"7 {start}"


@pytest.mark.parametrize("paths", [["pkg", "train.py"], ["pkg/__init__.py", "pkg/m.py", "other/m.py", "train.py"]])
def test_several_paths_keep_their_places(pod, tmp_path, monkeypatch, paths):
    monkeypatch.chdir(write(tmp_path / "proj", PROJECT | {"other/m.py": ""}))
    assert pod(paths, "python", "train.py") == "7 code"


def test_a_package_under_src_is_found_and_the_images_own_path_stays(pod, tmp_path):
    folder = write(tmp_path / "proj", {"src/pkg/m.py": "", "a.py": "import sys, pkg.m; print(*sys.path)"})
    assert "/from/the/image" in pod([folder], "python", "a.py").split()


def test_a_folder_for_results_is_not_moved_into_the_pod(tmp_path):
    folder = write(tmp_path / "proj", {"a.py": "", "runs/old": ""})
    job = prepared([folder], "python", f"{folder}/a.py", f"--out={folder}/runs").placed.spec
    assert job.command == ("python", "/code/proj/a.py", f"--out={folder}/runs")


@pytest.mark.parametrize("programs", [("sh", "cat", "tar", "gzip"), ("sh", "cat")], ids=["tar", "python"])
def test_the_tree_arrives_as_it_is_with_the_jobs_own_files(pod, tmp_path, programs):
    files = {"big.bin": random.Random(0).randbytes(2_500_000), "zeros": bytes(3 * 10**6), "a.csv": b"\xef\xbb\xbfa\r\n"}
    files |= {f"{'d' * 120}/é $x.txt": b"", "odd\udcff": b"1"}
    folder = write(tmp_path / "proj", files | {"go": "\ufeff#!/bin/sh\r\necho ran\r\n"}, executable=["go"])
    (folder / "empty").mkdir()
    (folder / "alias").symlink_to(folder / "a.csv")
    assert pod([folder], "./go", programs=programs, files={"extra.txt": "more"}) == "ran"
    code = tmp_path / "pod/code"
    assert {name: (code / "proj" / name).read_bytes() for name in files} == files
    assert (code / "proj/alias").readlink() == Path("a.csv") and (code / "proj/empty").is_dir()
    assert not os.access(code / "proj/a.csv", os.X_OK) and (code / "extra.txt").read_text() == "more"


def test_secrets_and_what_lies_outside_are_left_out_and_named(tmp_path):
    outside = write(tmp_path / "outside", {"data": "private"})
    hidden = {".env": "private", "a/.env.local": "private", ".ssh/config": "private", "deploy": KEY + "private"}
    hidden["account.json"] = f'{{"private_key": {KEY!r}}}'
    folder = write(tmp_path / "proj", hidden | {".env.example": "", "keys.py": f"HEAD = {KEY.split(chr(10))[0]!r}"})
    write(folder, {".git/config": "private", "a/__pycache__/m.pyc": "private"})
    (folder / "data").symlink_to(outside)
    (folder / "file").symlink_to("../outside/data")
    os.mkfifo(folder / "pipe")
    code = prepared([folder], "true").code
    assert b"private" not in gzip.decompress(b"".join(part.data for part in code.parts))
    named = {".env", "a/.env.local", ".ssh", "deploy", "account.json", "data", "file", "pipe"}
    assert set(code.listing.left_out) == {f"proj/{each}" for each in named}
    assert {"proj/.env.example", "proj/keys.py"} < set(code.listing.entries)
    asked = prepared([folder, folder / ".env", folder / "deploy"], "true").code.listing
    assert {"proj/.env", "proj/deploy"} <= set(asked.entries) - set(asked.left_out)


def sent(folder):
    return sorted(path for path, entry in listed({folder: "."}).entries.items() if entry.kind != "folder")


def tracked(folder):
    command = ["git", "-c", "core.excludesFile=/dev/null", "ls-files", "-z", "--others", "--exclude-standard"]
    return sorted(subprocess.check_output(command, cwd=folder, text=True).split("\0")[:-1])


def test_it_sends_what_git_lists_in_a_repository_in_a_folder_of_one_and_without_one(tmp_path):
    names = ["a", "b", "a.o", "c d", "#e"]
    paths = [f"{top}{name}" for top in ("x/", "y/", "x/y/", "x/y/x/", "y/a.o/", "b/", "b/b/x/") for name in names]
    paths = [path for path in paths if not any(other.startswith(f"{path}/") for other in paths)]
    folder = write(tmp_path / "proj", dict.fromkeys([*paths, "a", "a.o"], ""))
    subprocess.run(["git", "init", "--quiet", folder], check=True)
    (folder / "x/link").symlink_to("y")
    patterns = (
        "* */ ** a a/ b b/ /b /x /* x/ y y/ y/* x/y x/** y/**/ **/x x/**/a *.o *.o/ ? [ab] [!a] link/ \\#e #e [ !"
    )
    choose, sizes = random.Random(1), set()
    for _ in range(150):
        for file in (".gitignore", "x/.gitignore", "x/y/.gitignore", ".git/info/exclude"):
            lines = [
                choose.choice(["", "", "!"]) + each + choose.choice(["\n", "\r\n", "  \n"])
                for each in choose.sample([*patterns.split(), "c d", " a"], choose.randrange(5))
            ]
            write(folder, {file: choose.choice(["", "\ufeff"]) + "".join(lines)})
        ignored = {each: (folder / each).read_text() for each in (".gitignore", "x/.gitignore", "x/y/.gitignore")}
        assert sent(folder) == tracked(folder), ignored
        # A folder that is named is sent even if it is ignored.
        assert not tracked(folder / "x") or sent(folder / "x") == tracked(folder / "x"), ignored
        sizes.add(len(sent(folder)))
    assert len(sizes) > 15
    write(folder, {".git/info/exclude": "", ".gitignore": "*.o\n", "x/.gitignore": "!a.o\nb\n"})
    expected = tracked(folder)
    shutil.rmtree(folder / ".git")
    assert sent(folder) == expected
    write(folder, {".gpuyardignore": "/b/\n"})
    assert sent(folder) == sorted([".gpuyardignore", *(each for each in expected if not each.startswith("b/"))])


def test_an_edit_or_a_new_file_changes_few_parts_and_each_fits_a_config_map(tmp_path):
    noise = random.Random(2)
    folder = write(tmp_path, {f"{n:04}": noise.randbytes(noise.randrange(40_000)) for n in range(1000)})
    before = dict(packed(listed({folder: "."}), {}))
    assert len(before) > 20 and max(map(len, before.values())) < 2**20
    write(folder, {"0001.new": noise.randbytes(30_000)})
    os.utime(folder / "0500", (1, 1))
    assert 1 <= len(dict(packed(listed({folder: "."}), {})).keys() - before.keys()) <= 3


def test_too_much_is_refused_unread_with_the_largest_paths(tmp_path):
    folder = write(tmp_path / "proj", {"a.py": "x"} | {f"shards/{n}": bytes(10**5) for n in range(9)})
    with write(folder, {"runs/1/model.pt": ""}).joinpath("runs/1/model.pt").open("wb") as sparse:
        sparse.truncate(10**12)
    (finding,) = prepared([folder], "true").findings
    assert finding.path == "--file" and "the limit is 64 MB" in finding.message
    assert [line.split()[-1] for line in finding.message.splitlines()[1:3]] == ["proj/runs/1/model.pt", "proj/shards/"]


def test_too_many_files_are_refused_with_the_fullest_folder(tmp_path):
    folder = write(tmp_path / "proj", {f"images/{n}": "" for n in range(20_001)} | {"a.py": ""})
    (finding,) = prepared([folder], "true").findings
    assert "more than 20,000" in finding.message and finding.message.splitlines()[1].endswith("proj/images/")


def test_a_launcher_in_one_of_the_folders_scripts_is_not_started_under_torchrun(tmp_path):
    folder = write(tmp_path / "proj", {"bin/go.sh": "torchrun train.py\n", "bin/rank.sh": "python train.py\n"})
    own, rank = (manifests(prepared([folder], "bash", f"bin/{name}.sh", nodes=2).placed) for name in ("go", "rank"))
    assert container(own)["command"][4:] == ["bash", "bin/go.sh"]
    assert container(rank)["command"][4:] == ["torchrun", "--no-python", "bash", "bin/rank.sh"]


@pytest.mark.parametrize(
    "keys",
    [
        *({"nodes": 2, "launcher": name} for name in ("none", "torchrun", "jobset", "trainer", "mpi", "ray")),
        {"pool": "gangs"},
        {"schedule": "0 2 * * *"},
        {"sweep": {"lr": ["1"]}},
    ],
    ids=str,
)
def test_every_pod_that_runs_the_command_gets_the_tree(tmp_path, keys):
    bodies = manifests(prepared([write(tmp_path / "proj", PROJECT)], "python", "train.py", **keys).placed)
    pods = [each["spec"] for each in templates(bodies) if each["spec"]["containers"][0]["name"] != "ray-job-submitter"]
    assert pods
    for spec in pods:
        (main,) = spec["containers"]
        assert ([each["name"] for each in spec["initContainers"]], main["workingDir"]) == (["code"], "/code/proj")
        assert "/code/proj:/code" in str([main.get("command"), main["env"]])
