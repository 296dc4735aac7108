"""Makes the admission policies trust a cluster's own Kueue where it runs outside Kueue's usual namespace."""

from typing import Any

from gpuyard.components.admission import literal
from gpuyard.components.kubernetes import Manifest
from gpuyard.spec.addons.catalog import CHARTS
from gpuyard.spec.resolved import Cluster


def trusting_own_kueue(bodies: tuple[Manifest, Manifest], cluster: Cluster) -> tuple[Manifest, Manifest]:
    """A policy and its binding, with `BY_CONTROLLER` true of that Kueue. Otherwise it could not start a pod or job."""
    usual, actual = (
        literal(f"system:serviceaccounts:{each.namespace}")
        for each in (CHARTS["kueue"], cluster.addons_in_use["kueue"])
    )

    def moved(part: Any) -> Any:
        if isinstance(part, dict):
            return {
                key: each.replace(usual, actual) if key == "expression" else moved(each) for key, each in part.items()
            }
        return list(map(moved, part)) if isinstance(part, list) else part

    return bodies if usual == actual else (moved(bodies[0]), bodies[1])
