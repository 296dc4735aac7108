"""The inputs of a vendor's rules (a node, and what is installed) and their result (what the node then shows)."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from gpuyard.kube.client import Json
from gpuyard.sandbox.cluster.fields import dig
from gpuyard.sandbox.cluster.helm import Release
from gpuyard.sandbox.cluster.nodes.hosts import Hardware

# The DaemonSet controller adds tolerations for the taints that Kubernetes itself sets.
BUILT_IN_TAINTS = "node.kubernetes.io/"


class Unavailable(Exception):
    """A node gets no devices from a chart. The message is the reason, and is put in an annotation on the node."""


@dataclass(frozen=True)
class Installed:
    """The vendors' Helm releases in the cluster, and the objects that configure their operators."""

    releases: Mapping[str, Release] = field(default_factory=dict)
    """The releases, by chart name."""
    config_maps: Mapping[tuple[str, str], Mapping[str, str]] = field(default_factory=dict)
    """The data of each ConfigMap, by its namespace and name."""
    custom_resources: Mapping[str, Sequence[Json]] = field(default_factory=dict)
    """The operators' custom resources, by the API path of their collection."""


@dataclass(frozen=True)
class Node:
    """A node as an operator finds it: its hardware, with its current labels and taints."""

    hardware: Hardware
    labels: Mapping[str, str]
    taints: Sequence[Json] = ()
    partitioned: bool = True
    """False until the node's GPUs have had time to be partitioned, as by the MIG manager."""

    def require_tolerated(self, tolerations: Sequence[Json], who: str) -> None:
        """Raises `Unavailable` if a taint would keep a DaemonSet with these tolerations, called `who`, off the node."""
        for taint in self.taints:
            harmless = taint["effect"] == "PreferNoSchedule" or taint["key"].startswith(BUILT_IN_TAINTS)
            if not harmless and not any(_tolerates(toleration, taint) for toleration in tolerations):
                raise Unavailable(f"{who} does not tolerate the taint {taint['key']}")

    def is_selected(self, selector: Mapping[str, str], node_affinity: Json | None = None) -> bool:
        """Whether the node matches a pod's `nodeSelector` and its required node affinity."""
        terms = dig(node_affinity, "requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms", [{}])
        affine = any(self._matches(term.get("matchExpressions", [])) for term in terms)
        return affine and all(self.labels.get(key) == value for key, value in selector.items() if value is not None)

    def _matches(self, expressions: Iterable[Json]) -> bool:
        return all(
            {
                "In": self.labels.get(each["key"]) in each.get("values", []),
                "NotIn": self.labels.get(each["key"]) not in each.get("values", []),
                "Exists": each["key"] in self.labels,
                "DoesNotExist": each["key"] not in self.labels,
            }.get(each["operator"], False)
            for each in expressions
        )


@dataclass
class NodeStatus:
    """The extended resources, labels and DRA devices that the charts add to one node."""

    resources: dict[str, int] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)
    default_labels: dict[str, str] = field(default_factory=dict)
    """Labels that are set only if the node lacks them, and are never removed."""
    dra_gpus: int = 0
    """How many GPUs the node offers in a ResourceSlice."""
    reasons: list[str] = field(default_factory=list)
    """Why the node lacks devices that its hardware has."""


def _tolerates(toleration: Json, taint: Json) -> bool:
    if toleration.get("effect") not in (None, "", taint["effect"]):
        return False
    if toleration.get("operator") == "Exists":
        return toleration.get("key") in (None, "", taint["key"])
    return bool(toleration.get("key") == taint["key"] and toleration.get("value", "") == taint.get("value", ""))
