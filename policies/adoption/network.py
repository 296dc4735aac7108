"""What a team's NetworkPolicies would cut off in a namespace that it adopts.

Kubernetes records no connections. So these checks name what could be affected, until the stack file lists the peers.
"""

from collections.abc import Iterator

from gpuyard.kube.client import Json
from gpuyard.policies.adoption.footprint import AdoptedTeam, Footprint
from gpuyard.policies.adoption.live import LiveCluster, listed, pods_listed
from gpuyard.spec.findings import Finding


def cut_connections(footprint: Footprint, live: LiveCluster) -> Iterator[Finding]:
    """The pods that would lose their way out, and the Services that would lose their callers."""
    if not (teams := {name: team for name, team in footprint.teams.items() if team}):
        return
    policies = live.api.metadata("/apis/networking.k8s.io/v1/networkpolicies", fieldSelector="metadata.name=gpuyard")
    for name in sorted(teams.keys() - {each["metadata"]["namespace"] for each in policies}):
        team, pods = teams[name], [pod for pod in live.pods_in[name] if not pod["spec"].get("hostNetwork")]
        if pods and not team.names_egress:
            message = f"These pods could then reach only DNS and their own namespace: {pods_listed(pods)}."
            yield _finding(name, team, message, "egress", "where they connect to")
        served = (each["metadata"]["name"] for each in live.services_in[name] if _serves(each, pods))
        if not team.names_ingress and (services := listed(served)):
            message = f"Nobody outside the namespace could then call these Services: {services}."
            yield _finding(name, team, message, "ingress", "their callers, such as your ingress controller,")


def _serves(service: Json, pods: list[Json]) -> bool:
    selector = service["spec"].get("selector", {}).items()
    return bool(selector) and any(selector <= pod["metadata"].get("labels", {}).items() for pod in pods)


def _finding(name: str, team: AdoptedTeam, message: str, key: str, peers: str) -> Finding:
    message = f"The NetworkPolicies deny all {key} that the stack file does not list. {message}"
    fix = f"List {peers} under `{key}`, or write `{key}: []` if there is nothing to list."
    if team.enforces_network:
        fix += " Until then, `network: warn` cuts nothing off."
        return Finding("adoption-network", "error", f"teams.{name}", message, fix)
    return Finding("adoption-network", "warning", f"teams.{name}.network", f"Not enforced yet. {message}", fix)
