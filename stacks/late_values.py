"""Pulumi Outputs in a cluster's spec. The rules run before those are known, so they check a placeholder for each."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import Any

import pulumi
from pydantic import BaseModel

from gpuyard.components.preflight import accept, refusal, require, warn
from gpuyard.policies.review import review
from gpuyard.spec.addons.record import Addon
from gpuyard.spec.resolved import Cluster, resolve

_KEY = "arn:aws:kms:{region}:000000000000:key/{}"
_ROLE = "arn:aws:iam::000000000000:role/{}"

STAND_INS = {
    "eks.vpc.id": "vpc-{}",
    "eks.vpc.subnets.*": "subnet-{}",
    "eks.kmsKey": _KEY,
    "eks.iam.permissionsBoundary": "arn:aws:iam::000000000000:policy/{}",
    "eks.iam.roles.*": _ROLE,
    "pools.*.capacity.reservation": "cr-{}",
    "storage.*.id": "fs-{}",
    "storage.*.securityGroup": "sg-{}",
    "storage.*.bucket": "bucket-{}",
    "storage.*.kmsKey": _KEY,
    "teams.*.podRole": _ROLE,
}
"""The keys that may hold an Output, each with its placeholder. Their values are only passed on to resources."""


def checked_cluster(raw: Mapping[str, Any], region: str | None, addons: Sequence[Addon] = ()) -> Cluster:
    """The cluster that `raw` declares, once the rules accept it, with its Outputs in place."""
    outputs: dict[str, pulumi.Output[Any]] = {}

    def stand_in(path: str, output: pulumi.Output[Any]) -> str:
        form = next((STAND_INS[key] for key in STAND_INS if fnmatchcase(_plain(path), _plain(key))), None)
        if not form:
            raise pulumi.RunError(
                f"{path} decides which resources there are, so it cannot be an Output. "
                f"Give its value. These take Outputs: {', '.join(STAND_INS)}."
            )
        if form == _KEY and not region:
            raise pulumi.RunError(f"{path} is an Output, so the cluster needs `region`, or aws:region.")
        text = form.format(f"{len(outputs):017x}", region=region)
        outputs[text] = output
        return text

    result = review(_without_outputs(raw, "", stand_in), region)
    if not (cluster := result.cluster):
        raise refusal(result.findings)
    warn(result.findings)
    if addons:
        require(cluster := replace(cluster, own_addons=tuple(addons)))
    if outputs:
        cluster = resolve(_with_outputs(cluster.spec, outputs), region, addons)
        accept(cluster)
    return cluster


def _without_outputs(value: Any, path: str, stand_in: Callable[[str, pulumi.Output[Any]], str]) -> Any:
    if isinstance(value, pulumi.Output):
        return stand_in(path, value)
    if isinstance(value, Mapping):
        return {key: _without_outputs(item, f"{path}.{key}".lstrip("."), stand_in) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_without_outputs(item, f"{path}.{index}", stand_in) for index, item in enumerate(value)]
    return value


def _plain(path: str) -> str:
    """A form of `path` that is the same for camelCase and snake_case."""
    return path.lower().replace("_", "")


def _with_outputs(value: Any, outputs: Mapping[str, pulumi.Output[Any]]) -> Any:
    if isinstance(value, BaseModel):
        given = value.model_fields_set
        return value.model_copy(update={key: _with_outputs(getattr(value, key), outputs) for key in given})
    if isinstance(value, dict):
        return {key: _with_outputs(item, outputs) for key, item in value.items()}
    return outputs.get(value, value) if isinstance(value, str) else value
