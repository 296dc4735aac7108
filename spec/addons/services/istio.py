"""Istio, for mTLS and routing in front of model servers."""

from typing import TYPE_CHECKING, Annotated, Self

from pydantic import Field, model_validator

from gpuyard.spec.addons.chart import Chart, Image
from gpuyard.spec.addons.data_stores import Port
from gpuyard.spec.addons.opening import Kinds, Opening
from gpuyard.spec.addons.record import Addon, Pods, Switch, pod_monitor
from gpuyard.spec.base import Model, refuse, shaped
from gpuyard.spec.names import SIDECAR_METRICS_PORT
from gpuyard.spec.team import PeerSpec

if TYPE_CHECKING:
    from gpuyard.spec.resolved import Cluster

_NAMESPACE = "istio-system"
_XDS_PORT = 15012
_ServiceName = Annotated[str, shaped("name", "a Service's name", r"[a-z]([a-z0-9-]{0,61}[a-z0-9])?", "chat-v2")]


class HeaderSpec(Model):
    """A rule that sends the requests with one header value to one server."""

    name: Annotated[str, shaped("service-value", "a header's name", r"[A-Za-z0-9-]+", "x-model")] = Field(
        description="The header's name."
    )
    value: str = Field(min_length=1, description="The value that the header must have, exactly.")
    to: _ServiceName = Field(description="The server that gets these requests.")


class RouteSpec(Model):
    """One host name that divides its requests among a team's model servers."""

    team: str = Field(description="The team that owns the servers.")
    port: Port = Field(8000, description="The HTTP port of the route, and of each server's Service.")
    weights: dict[_ServiceName, Annotated[int, Field(ge=0, le=100)]] = Field(
        description="Each server's percentage of the requests that match none of `headers`, by server."
    )
    headers: tuple[HeaderSpec, ...] = Field(
        (), description="Rules by header. The first that matches a request chooses its server."
    )

    @model_validator(mode="after")
    def _adds_up(self) -> Self:
        if (total := sum(self.weights.values())) != 100:
            refuse("route", f"These weights add up to {total}.", "Make them add up to 100.")
        return self

    @property
    def servers(self) -> set[str]:
        """The names of all servers that the route sends requests to."""
        return {*self.weights, *(header.to for header in self.headers)}


class IstioSpec(Model):
    """The settings of Istio."""

    routes: dict[_ServiceName, RouteSpec] = Field(
        {},
        description="The routes. Each is a Service in its team's namespace that divides requests among servers.",
    )

    def meshed_servers(self, team: str) -> set[str]:
        """The team's model servers that a route names, and that therefore need a sidecar."""
        return {server for route in self.routes.values() if route.team == team for server in route.servers}


def _access(cluster: "Cluster") -> Opening:
    """What sidecars need. Teams may only read routes, since a VirtualService can take over any namespace's host."""
    monitoring = cluster.spec.monitoring
    return Opening(
        read=[Kinds("networking.istio.io", ["virtualservices"])],
        egress=[PeerSpec(namespace=_NAMESPACE, pods={"app": "istiod"}, ports=(_XDS_PORT,))],
        ingress=[PeerSpec(namespace=monitoring.namespace, ports=(SIDECAR_METRICS_PORT,))] * monitoring.enabled,
    )


_ISTIO_BASE = Chart(
    key="istio-base",
    name="base",
    repository="https://blob.istio.io/istio-release/charts",
    version="1.30.3",
    images=(),
    pull_secrets={},
    upgrade_crds=False,
)
_ISTIO_CNI = Chart(
    key="istio-cni",
    name="cni",
    repository="https://blob.istio.io/istio-release/charts",
    version="1.30.3",
    # Istio's source names development images, so gpuyard gives the hub and the tag.
    images=(Image("global", "{hub=registry.istio.io/testing}/install-cni:{tag=latest}"),),
    pull_secrets={"global.imagePullSecrets": "names"},
    upgrade_crds=False,
    awaited=False,
)
_ISTIOD = Chart(
    key="istiod",
    repository="https://blob.istio.io/istio-release/charts",
    version="1.30.3",
    images=(
        Image("global", "{hub=registry.istio.io/testing}/pilot:{tag=latest}"),
        Image("global", "{hub=registry.istio.io/testing}/proxyv2:{tag=latest}"),
    ),
    pull_secrets={"global.imagePullSecrets": "names"},
    upgrade_crds=False,
)

ADDON = Addon(
    key="istio",
    component="gpuyard.components.addons.istio:Istio",
    stage="services",
    when=Switch("mTLS and routing for model servers.", IstioSpec),
    needs=(),
    namespace=_NAMESPACE,
    pod_security="privileged",
    charts=(_ISTIO_BASE, _ISTIO_CNI, _ISTIOD),
    pods=(Pods(None, 100, 100), Pods(2, 250, 512)),
    monitors=(pod_monitor(_NAMESPACE, "http-monitoring"),),
    job_kinds=(),
    access=_access,
)
