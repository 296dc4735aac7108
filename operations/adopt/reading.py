"""Reads all that `gpuyard adopt` needs: one list of each kind, however large the cluster is, and nothing but GETs."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from http import HTTPStatus

from gpuyard.kube.client import Json, KubeClient
from gpuyard.kube.errors import ApiError
from gpuyard.operations.errors import OperationError
from gpuyard.policies.adoption.taints import is_live

KUEUE = "kueue.x-k8s.io"
_RBAC = "rbac.authorization.k8s.io"
_PAGE_SIZE = "500"

# Without these, no file could be trusted: it would miss nodes, or install an operator a second time.
_ESSENTIAL = ("nodes", "namespaces", "deployments.apps", "daemonsets.apps")
KINDS = {
    **dict.fromkeys(_ESSENTIAL, ""),
    "pods": "no pool gets gpuyard's taint, and namespaces without a queue or a quota may be missing",
    "services": "teams' `limits` allow no load balancer",
    "resourcequotas": "quota that they set is missing",
    "persistentvolumes": "shared volumes are missing",
    "persistentvolumeclaims": "shared volumes are missing",
    "storageclasses.storage.k8s.io": "`existing.storageClass` is missing",
    "validatingwebhookconfigurations.admissionregistration.k8s.io": "operators that a cloud hosts may be missing",
    **{f"{kind}.{_RBAC}": "groups may be missing" for kind in ("roles", "rolebindings", "clusterroles")},
    f"clusterrolebindings.{_RBAC}": "an operator's namespace may be taken for a team's",
    **{f"{kind}.{KUEUE}": "quota from Kueue is missing" for kind in ("clusterqueues", "localqueues")},
    f"resourceflavors.{KUEUE}": "quota from Kueue is missing",
    f"cohorts.{KUEUE}": "cohorts' own quota is not listed",
    **{f"{kind}.scheduling.volcano.sh": "quota from Volcano is missing" for kind in ("queues", "podgroups")},
    "prometheuses.monitoring.coreos.com": "monitoring is off",
    "nodepools.karpenter.sh": "NodePools that have no nodes are not listed",
}
"""The kinds that are listed, as kubectl names them, each with what the file lacks if it cannot be."""

_AUTOSCALER_STATUS = "/api/v1/namespaces/kube-system/configmaps/cluster-autoscaler-status"


@dataclass
class Snapshot:
    """A cluster's objects, by the plural of their kind."""

    context: str
    objects: dict[str, list[Json]]
    versions: dict[str, list[str]] = field(default_factory=dict)
    """The versions that are served of each API group, the preferred one first."""
    unread: dict[str, str] = field(default_factory=dict)
    """The API server's reason for each of `KINDS` that it did not list."""
    autoscaler_status: bool = False
    """Whether Cluster Autoscaler has written its ConfigMap, which is all that shows of it on GKE and AKS."""

    def __getitem__(self, plural: str) -> list[Json]:
        return self.objects.get(plural, [])

    @cached_property
    def pods(self) -> list[Json]:
        """The pods that have not finished."""
        return list(filter(is_live, self["pods"]))

    @cached_property
    def pods_by_node(self) -> dict[str, list[Json]]:
        """Those pods by node. The ones that wait for a node are under the empty name."""
        found = defaultdict(list)
        for pod in self.pods:
            found[pod["spec"].get("nodeName", "")].append(pod)
        return found

    def by_namespace(self, plural: str) -> dict[str, list[Json]]:
        """The objects of a kind, in a map that has an empty list for any other namespace."""
        found = defaultdict(list)
        for each in self.pods if plural == "pods" else self[plural]:
            found[each["metadata"]["namespace"]].append(each)
        return found


def read_cluster(api: KubeClient, context: str) -> Snapshot:
    """The cluster as it is now. Raises `OperationError` if the user may not list an essential kind."""
    versions = {
        group["name"]: list(dict.fromkeys(each["version"] for each in (group["preferredVersion"], *group["versions"])))
        for group in api.request("GET", "/apis").get("groups") or ()
    }
    snapshot = Snapshot(context, {}, versions)

    def read(kind: str) -> None:
        plural, _, group = kind.partition(".")
        # A group's kinds are not all in one version: Kueue's Cohort came later than its queues.
        roots = [f"/apis/{group}/{version}" for version in versions.get(group, ())] if group else ["/api/v1"]
        try:
            snapshot.objects[plural] = _first_served(api, [f"{root}/{plural}" for root in roots], _TRIM.get(plural))
        except ApiError as error:
            if error.status in (0, HTTPStatus.UNAUTHORIZED, HTTPStatus.GONE):
                raise
            snapshot.unread[kind] = str(error)

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(read, KINDS))
    if missing := [kind for kind in _ESSENTIAL if kind in snapshot.unread]:
        raise OperationError(
            f"A stack file cannot be written without listing the cluster's {', '.join(missing)}.\n"
            f"{snapshot.unread[missing[0]]}\nUse a context that may list them in every namespace."
        )
    try:
        snapshot.autoscaler_status = api.find(_AUTOSCALER_STATUS) is not None
    except ApiError as error:
        snapshot.unread["configmaps"] = str(error)
    return snapshot


def _first_served(api: KubeClient, paths: list[str], trim: Callable[[Json], Json] | None) -> list[Json]:
    for path in paths:
        if (page := api.find(path, limit=_PAGE_SIZE)) is not None:
            found = map(trim or _trimmed, _pages(api, path, page))
            return sorted(found, key=lambda each: (each["metadata"].get("namespace", ""), name_of(each)))
    return []


def _pages(api: KubeClient, path: str, page: Json) -> Iterator[Json]:
    """The objects of `page` and the pages after it. Only one page is held whole, since pods can fill gigabytes."""
    yield from page.get("items") or ()
    while token := page.get("metadata", {}).get("continue"):
        page = api.request("GET", path, None, "json", **{"limit": _PAGE_SIZE, "continue": token})
        yield from page.get("items") or ()


def _only(source: Json, *keys: str) -> Json:
    return {key: source[key] for key in keys if key in source}


def _trimmed(each: Json) -> Json:
    each["metadata"].pop("managedFields", None)
    each["metadata"].get("annotations", {}).pop("kubectl.kubernetes.io/last-applied-configuration", None)
    return each


def _node(node: Json) -> Json:
    return _trimmed(node) | {"status": _only(node.get("status", {}), "capacity", "allocatable", "nodeInfo")}


def _pod(pod: Json) -> Json:
    metadata = _only(pod["metadata"], "name", "namespace", "ownerReferences", "deletionTimestamp")
    marks = ("kubernetes.io/config.mirror", "kubeadm.kubernetes.io/kube-apiserver.advertise-address.endpoint")
    metadata["annotations"] = _only(pod["metadata"].get("annotations", {}), *marks)
    spec = _only(pod["spec"], "nodeName", "tolerations")
    for key in ("containers", "initContainers"):
        spec[key] = [_only(each, "image", "resources") for each in pod["spec"].get(key, ())]
    return {"metadata": metadata, "spec": spec, "status": _only(pod.get("status", {}), "phase")}


_TRIM = {"nodes": _node, "pods": _pod}


def name_of(each: Json) -> str:
    return str(each["metadata"]["name"])


def full_name(each: Json) -> str:
    """An object's name, as NAMESPACE/NAME."""
    return f"{each['metadata']['namespace']}/{name_of(each)}"


def labels_of(each: Json) -> dict[str, str]:
    return each["metadata"].get("labels") or {}
