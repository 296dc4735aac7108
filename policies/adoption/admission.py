"""What a team's admission policies, Pod Security level and ResourceQuota would refuse in a namespace that it adopts."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from decimal import Decimal

from kubernetes.utils import parse_quantity

from gpuyard.kube.client import Json
from gpuyard.policies.adoption.footprint import AdoptedTeam, Footprint
from gpuyard.policies.adoption.live import LiveCluster, pods_listed
from gpuyard.spec.findings import Finding
from gpuyard.spec.names import TEAM_LABEL
from gpuyard.spec.team import WARN_LABEL

_ENFORCE = "pod-security.kubernetes.io/enforce"
_NODE_PORTS = ("NodePort", "LoadBalancer")


def refused_pods(footprint: Footprint, live: LiveCluster) -> Iterator[Finding]:
    """The running pods that the admission policies would not admit again, by reason."""
    for name, team in _not_yet_enforced(footprint, live):
        by_reason = defaultdict(list)
        for pod in live.pods_in[name]:
            # The CEL library is large, and most updates adopt nothing.
            from gpuyard.policies.adoption.cel import refusal

            if reason := refusal(footprint.pod_policies, pod, team.namespace):
                by_reason[reason].append(pod)
        for reason, pods in sorted(by_reason.items()):
            yield _finding(
                name, team, f"The admission policies would not admit these again: {pods_listed(pods)}.", reason
            )


def pod_security(footprint: Footprint, live: LiveCluster) -> Iterator[Finding]:
    """The running pods that break the team's Pod Security level, which the API server names in a dry run."""
    for name, team in _not_yet_enforced(footprint, live):
        labels = {key: value for key, value in team.namespace["metadata"]["labels"].items() if key.startswith(_ENFORCE)}
        level = labels[_ENFORCE]
        if live.namespaces[name]["metadata"].get("labels", {}).get(_ENFORCE) == "restricted" != level:
            message = f"The namespace enforces the Pod Security level restricted, which would be lowered to {level}."
            yield _finding(name, team, message, "Set `podSecurity: restricted`.")
        elif live.pods_in[name]:
            # The first warning only says that others follow.
            _, *pods = live.api.warnings_for(f"/api/v1/namespaces/{name}", {"metadata": {"labels": labels}}) or [""]
            if pods:
                message = f"Pod Security ({level}) would not admit these again. {'; '.join(pods)}."
                yield _finding(name, team, message, "Remove those privileges from the pods.")


def exceeded_quota(footprint: Footprint, live: LiveCluster) -> Iterator[Finding]:
    """The limits of the team's ResourceQuota that the namespace is past already, so that it would refuse more."""
    for name, team in _not_yet_enforced(footprint, live):
        claims = live.api.items(f"/api/v1/namespaces/{name}/persistentvolumeclaims")
        # The ResourceQuota is raised by the claims on stores.
        others = [each for each in claims if each["metadata"]["name"] not in team.claims]
        used = _used(live.pods_in[name], live.services_in[name], others)
        over = (key for key, limit in sorted(team.hard.items()) if used[key] > parse_quantity(limit))
        if text := ", ".join(f"{key} (limit {team.hard[key]})" for key in over):
            message = (
                f"The namespace uses more than its ResourceQuota would allow, so nothing could be replaced: {text}."
            )
            yield _finding(name, team, message, "Raise the team's `limits` or `quota`.")


def _used(pods: list[Json], services: list[Json], claims: list[Json]) -> defaultdict[str, Decimal]:
    types = Counter(service["spec"].get("type") for service in services)
    counts = {
        "pods": len(pods),
        "persistentvolumeclaims": len(claims),
        "services.loadbalancers": types["LoadBalancer"],
        "services.nodeports": sum(types[kind] for kind in _NODE_PORTS),
    }
    used = defaultdict(Decimal, {key: Decimal(count) for key, count in counts.items()})
    for each in (*(container for pod in pods for container in pod["spec"]["containers"]), *(c["spec"] for c in claims)):
        for resource, amount in each.get("resources", {}).get("requests", {}).items():
            used[f"requests.{resource}"] += parse_quantity(amount)
    return used


def _not_yet_enforced(footprint: Footprint, live: LiveCluster) -> Iterator[tuple[str, AdoptedTeam]]:
    for name, team in footprint.teams.items():
        if team and name in live.namespaces:
            labels = live.namespaces[name]["metadata"].get("labels", {})
            if TEAM_LABEL not in labels or WARN_LABEL.items() <= labels.items():
                yield name, team


def _finding(name: str, team: AdoptedTeam, message: str, fix: str) -> Finding:
    if team.enforces_admission:
        fix += " Until then, `admission: warn` refuses nothing."
        return Finding("adoption-admission", "error", f"teams.{name}", message, fix)
    return Finding("adoption-admission", "warning", f"teams.{name}.admission", f"Not enforced yet. {message}", fix)
