"""Istio for model servers. Only a pod that asks gets a sidecar, and no whole namespace, so training never has one."""

from typing import Any

from gpuyard.components.kubernetes import manifest
from gpuyard.components.services.manifests import tcp
from gpuyard.components.services.service import Service
from gpuyard.spec.addons.services.istio import ADDON, IstioSpec, RouteSpec
from gpuyard.spec.versions import ISTIO_HUB

(_VERSION,) = {chart.version for chart in ADDON.charts}


class Istio(Service[IstioSpec]):
    """Istio's charts, strict mTLS between sidecars, and a Service and VirtualService for each route."""

    def build(self) -> None:
        images = {"hub": self.cluster.spec.mirror.image(ISTIO_HUB), "tag": _VERSION}
        on_k3s = self.cluster.site.nodes.distribution == "k3s"
        # Without the CNI plugin, each sidecar brings an init container with NET_ADMIN, which Pod Security refuses.
        plugin = {"global": images | ({"platform": "k3s"} if on_k3s else {})}
        control_plane = {
            **self.on_system,
            "autoscaleEnabled": False,
            "replicaCount": 2,
            "resources": {"requests": {"cpu": "250m", "memory": "512Mi"}},
            "cni": {"enabled": True},
            "global": images | self.prioritized | {"proxy": {"seccompProfile": {"type": "RuntimeDefault"}}},
        }
        before = self.install("istio-base", {}), self.install("istio-cni", plugin)
        istiod = self.install("istiod", control_plane, *before)
        # In Istio's own namespace, a PeerAuthentication applies to the whole mesh.
        strict = {"mtls": {"mode": "STRICT"}}
        self.add(manifest("security.istio.io/v1", "PeerAuthentication", "default", self.namespace, spec=strict), istiod)
        for name, route in sorted(self.spec.routes.items()):
            # This Service has no endpoints. It gives the name an address, and the caller's sidecar picks the server.
            service = {"ports": [{"name": "http", **tcp(route.port)}]}
            unwatched = {"pulumi.com/skipAwait": "true"}
            self.add(manifest("v1", "Service", name, route.team, annotations=unwatched, spec=service))
            rules = {"hosts": [_host(name, route)], "http": _rules(route)}
            self.add(manifest("networking.istio.io/v1", "VirtualService", name, route.team, spec=rules), istiod)


def _host(service: str, route: RouteSpec) -> str:
    return f"{service}.{route.team}.svc.cluster.local"


def _rules(route: RouteSpec) -> list[dict[str, Any]]:
    def to(server: str) -> dict[str, Any]:
        return {"destination": {"host": _host(server, route), "port": {"number": route.port}}}

    by_header = [
        {"match": [{"headers": {header.name.lower(): {"exact": header.value}}}], "route": [to(header.to)]}
        for header in route.headers
    ]
    by_weight = [to(server) | {"weight": weight} for server, weight in sorted(route.weights.items()) if weight]
    return [*by_header, {"route": by_weight}]
