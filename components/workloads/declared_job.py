"""Declares a job as Pulumi resources. Editing the job starts a new run; a new version of gpuyard leaves it running."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pulumi

from gpuyard.components.base import Component, digest
from gpuyard.components.dynamic.job_run import JobRun
from gpuyard.components.kubernetes import Manifest, declare
from gpuyard.spec.names import QUEUE_LABEL
from gpuyard.spec.workloads.placement import Placed

RUNS_ONCE = ("Job", "JobSet", "TrainJob", "RayJob")
RUNTIME = "TrainingRuntime"
_RUN = "gpuyard.io/run"
_COMPARED = {"image": ["image"], "command": ["command", "entrypoint"], "environment": ["value"], "size": ["limits"]}


def declaration(placed: Placed, outer_settings: Mapping[str, Any]) -> str:
    """A digest of the job as its author wrote it, without defaults or computed values, which vary by version."""
    team = placed.team
    keys = placed.spec.model_dump(mode="json", by_alias=True, exclude_unset=True)
    volumes = {name: team.volumes[name].writable for name in placed.volumes}
    device = placed.device and [placed.device.resource, placed.device.per_node]
    return digest([keys, volumes, device, placed.pool.scheduler, team.restricted, team.mirror.images, outer_settings])


def declare_job(
    parent: Component,
    job: Manifest,
    runtime: Manifest | None,
    declared: str,
    after: Sequence[pulumi.Resource],
) -> list[pulumi.CustomResource]:
    """Declares a job and its JobRun, so that the job is replaced only when the digest `declared` changes.

    `runtime` is a TrainJob's TrainingRuntime, which must stay as it is for as long as the job does.
    """
    name, metadata = parent.component_name, job["metadata"]
    # If Kubernetes deleted the finished job, a refresh and an update would run it again.
    rendered = {key: value for key, value in job["spec"].items() if key != "ttlSecondsAfterFinished"}
    run = JobRun(name, declared, digest([job | {"spec": rendered}]), json.dumps(runtime), parent.child())

    spec, parts = dict(rendered), []
    if runtime:
        saved = run.runtime.apply(json.loads)
        saved_name = saved["metadata"]["name"]
        body = runtime | {"metadata": runtime["metadata"] | {"name": saved_name}, "spec": saved["spec"]}
        alias = pulumi.Alias(name=name + runtime["metadata"]["name"].removeprefix(metadata["name"]))
        parts.append(declare(name, body, parent.child(*after, aliases=[alias])))
        spec["runtimeRef"] = spec["runtimeRef"] | {"name": saved_name}

    annotations = run.mark.apply(lambda mark: metadata["annotations"] | ({_RUN: mark} if mark else {}))
    options = parent.child(
        *after,
        *parts,
        # The engine ignores changes only in an update. A replacement gets the whole of the new spec.
        ignore_changes=["spec"],
        replace_on_changes=[f'metadata.annotations["{_RUN}"]', f'metadata.labels["{QUEUE_LABEL}"]'],
        delete_before_replace=True,
    )
    resource = declare(name, job | {"metadata": metadata | {"annotations": annotations}, "spec": spec}, options)
    live: pulumi.Output[Any] = resource.spec  # type: ignore[attr-defined]
    pulumi.Output.all(live, resource.urn).apply(lambda known: _warn_of_differences(rendered, *known, resource=resource))
    return [*parts, resource]


def _warn_of_differences(rendered: Any, live: Any, urn: str, *, resource: pulumi.Resource) -> None:
    """Warns if the live job's image, command, environment, size or time limit is not the rendered one."""
    differing = [noun for noun, keys in _COMPARED.items() if [*_values(rendered, keys)] != [*_values(live, keys)]]
    limit = _time_limit(live)
    if live and (differing or limit != _time_limit(rendered)):
        sentences = [f"Its {noun} is not the one that is declared." for noun in differing]
        if limit != _time_limit(rendered):
            sentences.append(f"Its limit is {limit / 3600:g} hours." if limit else "It has no time limit.")
        again = f"To start it again as declared, run: pulumi up --replace '{urn}'"
        pulumi.log.warn(" ".join(["This job is left as it was started.", *sentences, again]), resource)


def _time_limit(spec: Any) -> float | None:
    """The time limit in a job's spec, in seconds."""
    found = _values(spec, ["activeDeadlineSeconds", "active_deadline_seconds"])
    # In an offline rendering, an unknown value is a string.
    return next((each for each in found if not isinstance(each, str)), None)


def _values(tree: Any, keys: Sequence[str]) -> Iterator[Any]:
    """The values under any of `keys`, at any depth. The SDK's typed outputs are dicts with keys in snake case."""
    if isinstance(tree, Mapping):
        for key, value in sorted(tree.items()):
            if key in keys:
                yield from [value] if value else []
            else:
                yield from _values(value, keys)
    elif isinstance(tree, list):
        for item in tree:
            yield from _values(item, keys)
