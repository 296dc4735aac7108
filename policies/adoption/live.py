"""The running cluster, as the conflict checks read it. Each list is fetched once, and only if a check needs it."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from gpuyard.kube.client import Json, KubeClient
from gpuyard.policies.adoption.footprint import Footprint
from gpuyard.policies.adoption.taints import is_live

_MOST_NAMES = 20
_FIRST_OBJECT = "/apis/rbac.authorization.k8s.io/v1/clusterroles/gpuyard-viewer"


class LiveCluster:
    """`before` is the footprint that the stack's last update was checked with, if that is known."""

    def __init__(self, api: KubeClient, before: Footprint | None) -> None:
        self.api, self.before = api, before

    @cached_property
    def is_new(self) -> bool:
        """Whether gpuyard has never been deployed here, so that nothing in the cluster can be its own."""
        return self.before is None and self.api.find(_FIRST_OBJECT) is None

    def is_own(self, item: Json) -> bool:
        """Whether this stack may have created an object."""
        managers = (entry.get("manager", "") for entry in item["metadata"].get("managedFields", ()))
        return not self.is_new and any(manager.startswith("pulumi-kubernetes") for manager in managers)

    @cached_property
    def nodes(self) -> list[Json]:
        return self.api.items("/api/v1/nodes")

    @cached_property
    def namespaces(self) -> dict[str, Json]:
        return {each["metadata"]["name"]: each for each in self.api.items("/api/v1/namespaces")}

    def own_namespaces(self, footprint: Footprint) -> set[str]:
        """The namespaces that the stack declares, and has created already."""
        declared = (each.name for each in footprint.objects if each.kind == "Namespace")
        return {name for name in declared if name in self.namespaces and self.is_own(self.namespaces[name])}

    @cached_property
    def pods(self) -> list[Json]:
        """The pods that run or wait to."""
        unfinished = self.api.items("/api/v1/pods", fieldSelector="status.phase!=Succeeded,status.phase!=Failed")
        return list(filter(is_live, unfinished))

    @cached_property
    def pods_in(self) -> defaultdict[str, list[Json]]:
        """`pods`, by namespace."""
        return _by_namespace(self.pods)

    @cached_property
    def services_in(self) -> defaultdict[str, list[Json]]:
        return _by_namespace(self.api.items("/api/v1/services"))


def _by_namespace(items: Iterable[Json]) -> defaultdict[str, list[Json]]:
    grouped = defaultdict(list)
    for item in items:
        grouped[item["metadata"]["namespace"]].append(item)
    return grouped


def listed(names: Iterable[str]) -> str:
    """Names for a message, sorted. A long list ends with a count of the rest."""
    unique = sorted(set(names))
    rest = f" and {len(unique) - _MOST_NAMES} more" if len(unique) > _MOST_NAMES else ""
    return ", ".join(unique[:_MOST_NAMES]) + rest


def pods_listed(pods: Iterable[Json]) -> str:
    """Pods for a message, as `NAMESPACE/NAME`. Those of one controller are named once, so that they hide no other."""
    by_owner = defaultdict(list)
    for metadata in (pod["metadata"] for pod in pods):
        owner = next(iter(metadata.get("ownerReferences", ())), metadata)
        by_owner[metadata["namespace"], owner.get("kind", ""), owner["name"]].append(metadata["name"])
    return listed(
        f"{namespace}/{min(names)}" + (f" (one of {len(names)} in the {kind} {owner})" if len(names) > 1 else "")
        for (namespace, kind, owner), names in by_owner.items()
    )
