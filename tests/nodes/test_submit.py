"""`gpuyard job --file FOLDER` and quoted shell lines, as a scientist of a restricted team uses them."""

import hashlib
import json
import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from gpuyard.spec.accelerators.nvidia.images import NVIDIA_TORCH_IMAGE
from gpuyard.spec.versions import PYTHON_IMAGE
from support.nodes.images import BUSYBOX
from support.nodes.lab import OTHER_TEAM, TEAM
from support.projects import write
from support.sandbox_fixtures import eventually, kubectl

pytestmark = pytest.mark.nodes

MB = 10**6
FINGERPRINT = """
import hashlib, os, pathlib, subprocess
from lib.names import GREETING
files = sorted(path for path in pathlib.Path("data").rglob("*") if path.is_file())
digest = hashlib.sha256(b"".join(bytes(path) + path.read_bytes() for path in files)).hexdigest()
pathlib.Path("written").write_text("x")
print(GREETING, subprocess.check_output("./tool", text=True).strip(), os.path.exists(".env"), digest)
"""


def project(folder, megabytes, files):
    """Writes a project whose data cannot be compressed, half of it in one file. Returns what its script prints."""
    noise = random.Random(str(folder))
    data = {f"data/{n % 40}/{n}": noise.randbytes(megabytes * MB // 2 // files) for n in range(files)}
    data["data/weights"] = noise.randbytes(megabytes * MB // 2)
    code = {"run/show.py": FINGERPRINT, "lib/names.py": "GREETING = 'hello'", "tool": "#!/bin/sh\necho ran"}
    write(folder, data | code | {".env": "TOKEN=1"}, executable=["tool"])
    ordered = sorted(data, key=lambda path: path.split("/"))
    return f"hello ran False {hashlib.sha256(b''.join(path.encode() + data[path] for path in ordered)).hexdigest()}"


def submit(lab, name, folder, *arguments, user="scientist"):
    return lab.gpuyard(
        "job", name, "--submit", "--json", f"--file={folder.name}", *arguments, cwd=folder.parent, user=user
    )


def submitted(*arguments, **options):
    result = submit(*arguments, **options)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def outputs(lab, name, team=TEAM, count=1):
    """The output of each of the job's pods, once `count` of them have succeeded."""

    def ended():
        pods = lab.items(f"/api/v1/namespaces/{team}/pods", labelSelector=f"gpuyard.io/workload={name}")
        assert "Failed" not in [pod["status"]["phase"] for pod in pods]
        done = [pod["metadata"]["name"] for pod in pods if pod["status"]["phase"] == "Succeeded"]
        return len(done) == count and done

    return [kubectl(lab.layout, "logs", pod, f"--namespace={team}").stdout.strip() for pod in eventually(ended, 400)]


def stored(lab, role="part", team=TEAM):
    """The resource version of each ConfigMap of code, by name."""
    found = lab.api.metadata(f"/api/v1/namespaces/{team}/configmaps", labelSelector=f"gpuyard.io/code={role}")
    return {each["metadata"]["name"]: each["metadata"]["resourceVersion"] for each in found}


def delete(lab, *names, cascade="background"):
    kubectl(lab.layout, "delete", "jobs", *names, f"--namespace={TEAM}", f"--cascade={cascade}", "--wait=false")


SHOW = [f"--image={PYTHON_IMAGE}", "--", "python", "proj/run/show.py"]
SHOW_INSIDE = [*SHOW[:-1], "run/show.py"]
SLEEP = [f"--image={BUSYBOX}", "--", "sleep inf; true"]


def test_a_project_of_50_mb_runs_and_is_stored_once_and_goes_with_its_last_job(lab, tmp_path):
    folder = tmp_path / "proj"
    expected, started = project(folder, 50, 3000), time.monotonic()
    first = submitted(lab, "first", folder, *SHOW_INSIDE)
    print(f"The first submission took {time.monotonic() - started:.1f} s: {first['code']}")
    assert first["code"]["sentBytes"] > 50 * MB and list(first["code"]["leftOut"]) == ["proj/.env"]
    assert not [note for note in first["notes"] if "Kueue" in note]
    before = stored(lab)
    write(folder, {"lib/names.py": "GREETING = 'edited'"})
    started = time.monotonic()
    second = submitted(lab, "second", folder, *SHOW_INSIDE)
    print(f"The second submission took {time.monotonic() - started:.1f} s: {second['code']}")
    assert 0 < second["code"]["sentBytes"] < 1.1 * MB
    assert len([name for name, version in stored(lab).items() if before.get(name) != version]) == 1
    assert (outputs(lab, "first"), outputs(lab, "second")) == ([expected], [expected.replace("hello", "edited")])
    delete(lab, "first")
    eventually(lambda: len(stored(lab)) == len(before))
    delete(lab, "second")
    eventually(lambda: not any(stored(lab, role) for role in ("part", "holder", "version")))


def test_a_preempted_shell_line_is_told_and_starts_again_with_its_code(lab, tmp_path):
    wait = """
import os, pathlib, signal, sys, time
mark = pathlib.Path(os.environ["CHECKPOINT_DIR"], "told")
if not mark.exists():
    signal.signal(signal.SIGTERM, lambda *_: (time.sleep(1), mark.touch(), sys.exit(1)))
    mark.parent.mkdir(parents=True)
    time.sleep(3600)
"""
    expected = project(folder := tmp_path / "proj", 2, 10)
    write(folder, {"wait.py": wait})
    # Both GPUs are then taken, so the next job preempts this one.
    lab.submit("other", "--priority=training-high", *SLEEP)
    submitted(lab, "line", folder, f"--image={PYTHON_IMAGE}", "--", "python wait.py && python run/show.py")
    eventually(lab.checkpoint("line").parent.exists, timeout=300)
    lab.submit("urgent", "--priority=training-high", f"--image={BUSYBOX}", "--", "true")
    eventually(lab.checkpoint("line").with_name("told").exists)
    eventually(lambda: [pod for pod in lab.pods("line") if pod["status"]["phase"] == "Succeeded"], timeout=300)
    (pod,) = (pod for pod in lab.pods("line") if pod["status"]["phase"] == "Succeeded")
    assert kubectl(lab.layout, "logs", pod["metadata"]["name"], f"--namespace={TEAM}").stdout.strip() == expected


@pytest.mark.long
@pytest.mark.parametrize("launcher", ["torchrun", "jobset"])
def test_a_shell_line_and_a_folder_run_on_each_of_several_nodes(lab, tmp_path, launcher):
    total = """
import torch, torch.distributed as ranks
ranks.init_process_group("gloo")
ranks.all_reduce(total := torch.ones(1))
print(int(total), "ranks")
ranks.destroy_process_group()
"""
    expected = project(folder := tmp_path / "proj", 50, 100)
    write(folder, {"total.py": total})
    line = "cd proj && python run/show.py && python total.py"
    submitted(lab, launcher, folder, "--nodes=2", f"--launcher={launcher}", f"--image={NVIDIA_TORCH_IMAGE}", "--", line)
    for output in outputs(lab, launcher, count=2):
        assert expected in output and "2 ranks" in output


@pytest.mark.long
def test_a_team_without_a_volume_sends_a_folder_too(lab, tmp_path):
    expected = project(folder := tmp_path / "proj", 2, 10)
    submitted(lab, "bare", folder, *SHOW_INSIDE, user="biologist")
    assert outputs(lab, "bare", OTHER_TEAM) == [expected]


@pytest.mark.long
def test_loose_files_from_several_folders_import_each_other(lab, tmp_path):
    write(tmp_path, {"proj/train.py": "import m, pkg.m; print(m.X, pkg.m.X)", "proj/pkg/m.py": "X = 7"})
    files = ["--file=proj/train.py", "--file=proj/pkg/m.py"]
    result = lab.gpuyard("job", "loose", "--submit", *files, *SHOW[:-1], "proj/train.py", cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert "gpuyard logs loose  " in result.stdout and "kubectl" not in result.stdout
    assert outputs(lab, "loose") == ["7 7"]


@pytest.mark.long
@pytest.mark.parametrize("cascade", ["background", "foreground"])
def test_a_job_keeps_the_code_that_goes_with_another_while_it_is_submitted(lab, tmp_path, cascade):
    expected = project(folder := tmp_path / "proj", 10, 100)
    submitted(lab, "job-0", folder, *SLEEP)
    for n, delay in enumerate((0, 1, 1.5, 2, 2.5, 3), start=1):
        with ThreadPoolExecutor() as pool:
            submitting = pool.submit(submitted, lab, f"job-{n}", folder, *(SHOW_INSIDE if n == 6 else SLEEP))
            time.sleep(delay)
            delete(lab, f"job-{n - 1}", cascade=cascade)
            submitting.result()
    assert outputs(lab, "job-6") == [expected]


@pytest.mark.long
def test_a_team_keeps_only_so_much_code_and_an_ended_job_keeps_none(lab, tmp_path):
    for n in range(4):
        project(tmp_path / f"p{n}", 60, 10)
    submitted(lab, "ended", tmp_path / "p3", f"--image={BUSYBOX}", "--", "true")
    kubectl(lab.layout, "wait", "--for=condition=Complete", "job/ended", f"--namespace={TEAM}", "--timeout=5m")
    of_the_ended = set(stored(lab))
    for n in range(3):
        submitted(lab, f"job-{n}", tmp_path / f"p{n}", *SLEEP)
    eventually(lambda: not of_the_ended & set(stored(lab)))
    before = stored(lab), stored(lab, "version")
    refused = submit(lab, "fourth", tmp_path / "p3", *SLEEP)
    assert refused.returncode == 1 and "The limit is 200 MB" in refused.stderr and "job-1" in refused.stderr
    assert (stored(lab), stored(lab, "version")) == before
    assert submitted(lab, "again", tmp_path / "p0", *SLEEP)["code"]["sentBytes"] == 0


@pytest.mark.long
def test_a_refused_job_leaves_no_code(lab, tmp_path):
    project(folder := tmp_path / "proj", 2, 10)
    viewer = submit(lab, "viewed", folder, *SHOW, user="viewer")
    assert viewer.returncode == 1 and "Your role does not allow this" in viewer.stderr
    stranger = submit(lab, "strange", folder, f"--team={OTHER_TEAM}", *SHOW)
    assert stranger.returncode == 1 and f"not a member of a team called {OTHER_TEAM}" in stranger.stderr
    # The job's own ConfigMap is in the way, which shows only after the code is sent.
    kubectl(lab.layout, "create", "configmap", "clash.torchrun", f"--namespace={TEAM}")
    try:
        clash = submit(lab, "clash", folder, "--nodes=1:2", *SHOW)
    finally:
        kubectl(lab.layout, "delete", "configmap", "clash.torchrun", f"--namespace={TEAM}")
    assert clash.returncode == 1 and "clash.torchrun exists already" in clash.stderr
    eventually(lambda: not any(stored(lab, role) for role in ("part", "holder", "version")))
