"""Gives a job's pods the code that was sent with it."""

import shlex
from collections.abc import Sequence
from typing import Any

from gpuyard.components.base import digest
from gpuyard.components.kubernetes import Manifest
from gpuyard.components.workloads.pods import Pod, owned
from gpuyard.spec.workloads import JobSpec
from gpuyard.spec.workloads.code import ROOT, Tree
from gpuyard.spec.workloads.placement import Placed

_PARTS = "/code-parts"
# Some minimal images have Python and no tar.
_UNTAR = "import gzip, sys, tarfile; tarfile.open(fileobj=gzip.open(sys.stdin.buffer), mode='r|').extractall()"
_UNPACK = f"""cd {ROOT}
if command -v tar >/dev/null && command -v gzip >/dev/null; then cat {_PARTS}/* | tar -xzf -
else cat {_PARTS}/* | python3 -c "{_UNTAR}"; fi"""


def files(placed: Placed, job: JobSpec) -> list[Manifest]:
    """The ConfigMap that holds the job's `files`, in a list that is empty if there are none or a tree holds them."""
    if not job.files or job.code.tree:
        return []
    return [owned(placed, "v1", "ConfigMap", _files_name(placed, job), data=job.files)]


def _files_name(placed: Placed, job: JobSpec) -> str:
    """The ConfigMap's name. It includes the files' digest, so that other files make another job."""
    return f"{placed.name}.{digest(job.files)}"


def add_code(pod: Pod, job: JobSpec) -> None:
    """Mounts the job's `files`, or adds the init container that unpacks its tree."""
    if job.code.tree:
        _add_tree(pod, job, job.code.tree)
    elif job.files:
        source: dict[str, Any] = {"name": _files_name(pod.placed, job), "defaultMode": 0o555}
        if job.code.also_at:
            paths = [*((name, name) for name in job.files), *job.code.also_at.items()]
            source["items"] = [{"key": key, "path": path} for key, path in paths]
        pod.mount("code", {"configMap": source}, ROOT)


def _add_tree(pod: Pod, job: JobSpec, tree: Tree) -> None:
    pod.mount("code", {"emptyDir": {}}, ROOT)
    sources = [
        {"configMap": {"name": name, "items": [{"key": "part", "path": f"{index:04}"}]}}
        for index, name in enumerate(tree.parts)
    ]
    pod.volumes["code-parts"] = {"projected": {"sources": sources}}
    mounts: list[dict[str, Any]] = [
        {"name": "code", "mountPath": ROOT},
        {"name": "code-parts", "mountPath": _PARTS, "readOnly": True},
    ]
    pod.run_first("code", pod.image, ["sh", "-ec", _UNPACK], mounts)
    pod.env["GPUYARD_CODE"] = ROOT
    if job.launched_by == "ray":
        # KubeRay writes the pods' command, so no shell can add to the image's own value.
        pod.env["PYTHONPATH"] = ":".join(tree.python_path).replace("$", "$$")


def with_python_path(job: JobSpec, command: Sequence[str]) -> list[str]:
    """`command`, able to import from the job's tree. A shell sets the variable, so that the image's own value stays."""
    if not job.code.tree or not command:
        return list(command)
    folders = shlex.quote(":".join(job.code.tree.python_path))
    return ["sh", "-c", f'export PYTHONPATH={folders}"${{PYTHONPATH:+:$PYTHONPATH}}"; exec "$@"', "sh", *command]
