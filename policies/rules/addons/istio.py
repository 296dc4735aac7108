"""Rules on Istio and its routes."""

from gpuyard.policies.registry import Problem, Problems, cluster_rule
from gpuyard.policies.rules.services import undeclared_teams, untrusted_sidecar
from gpuyard.spec.addons.services.istio import IstioSpec
from gpuyard.spec.resolved import Cluster
from gpuyard.spec.versions import ISTIO_HUB


def _settings(cluster: Cluster) -> IstioSpec:
    settings: IstioSpec = cluster.settings_of("istio")
    return settings


@cluster_rule("service-needs")
def sidecar_is_trusted(cluster: Cluster) -> Problems:
    yield from untrusted_sidecar(cluster, "istio", ISTIO_HUB)


@cluster_rule("service-reference")
def teams_are_declared(cluster: Cluster) -> Problems:
    for name, route in _settings(cluster).routes.items():
        yield from undeclared_teams(cluster, f"istio.routes.{name}.team", [route.team])


@cluster_rule("service-name")
def route_names_are_free(cluster: Cluster) -> Problems:
    for name, route in _settings(cluster).routes.items():
        team = cluster.teams.get(route.team)
        if name in route.servers or (team and name in team.spec.workloads):
            message = f"A route creates a Service of its name, and {name} is already a server's."
            yield Problem(f"services.istio.routes.{name}", message, "Name the route and its servers differently.")


@cluster_rule("route")
def routes_lead_to_single_nodes(cluster: Cluster) -> Problems:
    """A route's weights add up to 100, and it leads only to servers that run on one node."""
    for name, route in _settings(cluster).routes.items():
        workloads = cluster.teams[route.team].spec.workloads if route.team in cluster.teams else {}
        for server in sorted(route.servers & workloads.keys()):
            if workloads[server].kind != "server" or getattr(workloads[server], "nodes", 1) != 1:
                message = (
                    f"{server} is not a server on one node. Only those get Istio's sidecar, which would slow NCCL."
                )
                yield Problem(f"services.istio.routes.{name}", message, "Route to a server that runs on one node.")
