"""The Helm releases that an update installed, read from Pulumi's state."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from gpuyard.kube.client import Json
from gpuyard.sandbox.cluster.fields import dig
from gpuyard.sandbox.engine_values import SECRET_SIGNATURE, SIGNATURE_KEY

TYPE = "kubernetes:helm.sh/v3:Release"
# Inputs that change what is installed, and that the check does not follow.
_UNSUPPORTED = ("valueYamlFiles", "postrender")


@dataclass(frozen=True)
class Source:
    """Where a chart is, in the terms of Pulumi's `Release`."""

    chart: str
    """A name in `repository`, an `oci://` reference, or the path of a folder or an archive."""
    version: str = ""
    repository: str = ""

    @classmethod
    def of(cls, inputs: Json) -> Self:
        """The source in a `Release` resource's inputs."""
        return cls(inputs["chart"], inputs.get("version") or "", dig(inputs, "repositoryOpts.repo", ""))


@dataclass(frozen=True)
class Release:
    """A Helm release as Pulumi's state describes it."""

    name: str
    namespace: str
    source: Source
    values: Json = field(default_factory=dict, repr=False)
    secrets: Sequence[Any] = field(default=(), repr=False)
    """The parts of the release's inputs that Pulumi holds as secrets."""
    after: frozenset[str] = frozenset()
    """The `id` of each release that this release depends on, directly or not."""
    skip_crds: bool = False
    skip_hooks: bool = False
    unsupported: Sequence[str] = ()
    """The inputs that it uses and that the check cannot follow."""
    urn: str = ""

    @property
    def id(self) -> str:
        return f"{self.namespace}/{self.name}"


def from_state(resources: Sequence[Json]) -> Iterator[Release]:
    """The releases among the resources of `pulumi stack export --show-secrets`, each after its dependencies."""
    releases_behind: dict[str, frozenset[str]] = {}
    for resource in resources:
        after = frozenset[str]().union(*(releases_behind.get(urn, ()) for urn in resource.get("dependencies") or ()))
        releases_behind[resource["urn"]] = after
        if resource["type"] != TYPE:
            continue
        secrets: list[Any] = []
        inputs = _revealed(resource["inputs"], secrets)
        release = Release(
            inputs["name"],
            inputs.get("namespace") or "default",
            Source.of(inputs),
            inputs.get("values") or {},
            secrets,
            after,
            skip_crds=bool(inputs.get("skipCrds")),
            # The provider's name for Helm's --no-hooks.
            skip_hooks=bool(inputs.get("disableWebhooks")),
            unsupported=[key for key in _UNSUPPORTED if inputs.get(key)],
            urn=resource["urn"],
        )
        releases_behind[release.urn] |= {release.id}
        yield release


def _revealed(value: Any, secrets: list[Any]) -> Any:
    if isinstance(value, list):
        return [_revealed(item, secrets) for item in value]
    if not isinstance(value, dict):
        return value
    if value.get(SIGNATURE_KEY) == SECRET_SIGNATURE:
        secrets.append(plain := _revealed(json.loads(value["plaintext"]), secrets))
        return plain
    return {key: _revealed(item, secrets) for key, item in value.items()}
