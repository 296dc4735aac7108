"""What the rules about charts look at, and what they answer."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from gpuyard.kube.client import Json
from gpuyard.sandbox.cluster.fields import dig
from gpuyard.sandbox.cluster.helm import Release
from gpuyard.sandbox.cluster.nodes.hosts import Hardware

GPU_TOLERATION = {"key": "nvidia.com/gpu", "operator": "Exists", "effect": "NoSchedule"}
# The DaemonSet controller adds tolerations for the taints that Kubernetes itself sets.
BUILT_IN_TAINTS = "node.kubernetes.io/"


class Absent(Exception):
    """Says why a chart gives a node nothing."""


@dataclass(frozen=True)
class Installed:
    releases: Mapping[str, Release] = field(default_factory=dict)
    """By chart."""
    config_maps: Mapping[tuple[str, str], Mapping[str, str]] = field(default_factory=dict)
    """By namespace and name."""
    nic_policies: Sequence[Json] = ()
    sriov_policies: Sequence[Json] = ()


@dataclass(frozen=True)
class Node:
    hardware: Hardware
    labels: Mapping[str, str]
    taints: Sequence[Json] = ()

    def require_tolerated(self, tolerations: Sequence[Json], who: str) -> None:
        for taint in self.taints:
            harmless = taint["effect"] == "PreferNoSchedule" or taint["key"].startswith(BUILT_IN_TAINTS)
            if not harmless and not any(_tolerates(toleration, taint) for toleration in tolerations):
                raise Absent(f"{who} does not tolerate the taint {taint['key']}")

    def is_selected(self, selector: Mapping[str, str], node_affinity: Json | None = None) -> bool:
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
class Advert:
    """What the charts add to one node."""

    resources: dict[str, int] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)
    default_labels: dict[str, str] = field(default_factory=dict)
    """Set only where the node lacks them, and never taken back."""
    dra_gpus: int = 0
    reasons: list[str] = field(default_factory=list)
    """Why something is absent."""


def _tolerates(toleration: Json, taint: Json) -> bool:
    if toleration.get("effect") not in (None, "", taint["effect"]):
        return False
    if toleration.get("operator") == "Exists":
        return toleration.get("key") in (None, "", taint["key"])
    return bool(toleration.get("key") == taint["key"] and toleration.get("value", "") == taint.get("value", ""))
