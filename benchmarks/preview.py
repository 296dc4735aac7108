"""A first `pulumi preview` in the sandbox, against a bare program: `python benchmarks/preview.py [FILE]`.

The bare program imports the same SDK modules, and registers the same resources with the same parents and dependencies,
from a file of their inputs. Like the sandbox's default program, it raises the garbage collector's threshold once its
imports are done.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from gpuyard.sandbox.project import DEFAULT_PROGRAM, DEFAULT_PROJECT, Project
from gpuyard.sandbox.runtime import Sandbox, start_sandbox

GOAL = 1.3
RUNS = 9
BARE = """
import gc, graphlib, importlib, json, pathlib, pulumi, pulumi.dynamic

gc.set_threshold(200_000)

class Idle(pulumi.dynamic.ResourceProvider):
    pass

def later(value):
    if isinstance(value, dict):
        return {key: later(item) for key, item in value.items()}
    if isinstance(value, list):
        return [later(item) for item in value]
    return pulumi.Output.from_input(pulumi.UNKNOWN) if isinstance(value, str) and "${" in value else value

declared = {each["id"]: each for each in json.loads(pathlib.Path("rendered.json").read_text())["resources"]}
provider = next(urn for urn, each in declared.items() if each["type"] == "pulumi:providers:kubernetes")
edges = {
    urn: {*each["dependsOn"], each["parent"], each["type"].startswith("kubernetes:") and provider} & declared.keys()
    for urn, each in declared.items()
}
made = {}
for urn in graphlib.TopologicalSorter(edges).static_order():
    each = declared[urn]
    kind, name, inputs = each["type"], each["name"], later(each["inputs"])
    package, module, _ = kind.split(":")
    opts = pulumi.ResourceOptions(
        parent=made.get(each["parent"]),
        depends_on=[made[other] for other in each["dependsOn"] if other in made],
        provider=made[provider] if package == "kubernetes" else None,
    )
    if package == "gpuyard":
        made[urn] = pulumi.ComponentResource(kind, name, None, opts)
    elif package == "pulumi-python":
        Dynamic = type("Dynamic", (pulumi.dynamic.Resource,), {}, module="gpuyard", name=kind.rpartition(":")[2])
        made[urn] = Dynamic(Idle(), name, inputs, opts)
    elif urn == provider:
        made[urn] = pulumi.ProviderResource("kubernetes", name, inputs, opts)
    else:
        group, _, version = module.partition("/")
        path = group if package == "aws" else f"{group.partition('.')[0]}.{version}"
        if importlib.util.find_spec(f"pulumi_{package}.{path.partition('.')[0]}"):
            # Only a name makes a lazy module load.
            getattr(importlib.import_module(f"pulumi_{package}.{path}"), kind.rpartition(":")[2])
        made[urn] = pulumi.CustomResource(kind, name, inputs, opts)
"""


def project(sandbox: Sandbox, folder: Path, program: str, file: Path, rendered: bytes) -> Project:
    folder.mkdir()
    (folder / "Pulumi.yaml").write_text(DEFAULT_PROJECT.replace("gpuyard-cluster", folder.name))
    (folder / "__main__.py").write_text(program)
    (folder / "rendered.json").write_bytes(rendered)
    (folder / file.name).write_bytes(file.read_bytes())
    made = Project(sandbox.layout, folder)
    made.create_stack(folder / file.name, sandbox.processes)
    return made


def preview(sandbox: Sandbox, which: Project) -> tuple[float, int]:
    started = time.monotonic()
    update = which.run(sandbox.processes, "preview")
    if not update.ok:
        sys.exit(update.output)
    count = sum(not step.name.startswith("default") for step in update.steps)
    return time.monotonic() - started, count


def main(file: Path) -> None:
    print(f"preview of {file.name}, median of {RUNS}, load {os.getloadavg()[0]:.1f} at the start")
    command = [Path(sys.executable).with_name("gpuyard"), "render", file]
    rendered = subprocess.run(command, capture_output=True, check=True).stdout
    with start_sandbox() as sandbox, tempfile.TemporaryDirectory() as folder:
        programs = {"bare": BARE, "ours": DEFAULT_PROGRAM}
        projects = [project(sandbox, Path(folder, name), text, file, rendered) for name, text in programs.items()]
        _warming, *runs = ([preview(sandbox, each) for each in projects] for _ in range(RUNS + 1))
    bare, ours = ([statistics.median(each) for each in zip(*side, strict=True)] for side in zip(*runs, strict=True))
    if bare[1] != ours[1]:
        sys.exit(f"The bare program registered {bare[1]} resources, not {ours[1]}.")
    print(
        f"{ours[1]} resources: {ours[0]:.1f} s, {ours[0] / bare[0]:.2f} times the bare {bare[0]:.1f} s (goal: {GOAL})"
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[1] / "Pulumi.prod.yaml")
