"""Tells the namespaces that hold people's work from those of the system and of operators."""

import re
from collections.abc import Collection

from gpuyard.kube.client import Json
from gpuyard.operations.adopt.amounts import amount, is_daemon
from gpuyard.operations.adopt.notes import Notes
from gpuyard.operations.adopt.nvidia.gpus import is_gpu
from gpuyard.operations.adopt.reading import Snapshot, labels_of, name_of

# Namespaces that Kubernetes, a distribution or gpuyard keeps for itself.
_THE_SYSTEMS = re.compile(r"(kube|openshift|gke|gmp|cattle|gpuyard)-.*|openshift|gpuyard")
# The usual namespaces of add-ons that need no rights in the whole cluster, or whose bindings could not be read.
_USUALLY_OPERATORS = re.compile(
    r".*-(system|operator|operators)|(amazon|aws|aks|redhat|open-cluster-management)-.*|rook-ceph|ingress-nginx|olm"
    r"|operators|monitoring|logging|observability|node-feature-discovery|kubernetes-dashboard|kubeflow|traefik"
)


def team_namespaces(snapshot: Snapshot, operators: Collection[str | None], notes: Notes) -> dict[str, Json]:
    """The namespaces that could become teams, by name. `operators` are the namespaces of known add-ons."""
    certain = _with_gpus_or_queues(snapshot)
    used = {pod["metadata"]["namespace"] for pod in snapshot.pods} | _with_people(snapshot)
    # Operators' scaffolding gives their namespaces the label `control-plane`.
    scaffolded = {name_of(each) for each in snapshot["namespaces"] if "control-plane" in labels_of(each)}
    privileged, candidates = _with_cluster_rights(snapshot) | scaffolded, certain | used
    teams = {}
    for namespace in snapshot["namespaces"]:
        name = name_of(namespace)
        if "deletionTimestamp" in namespace["metadata"] or name not in candidates:
            continue
        if _THE_SYSTEMS.fullmatch(name) or name in operators:
            message = "They hold GPU work or queues, but belong to the system or to an operator, and so are no teams."
            notes.gap("teams", {name} & certain, message, "Move that work to a namespace of its own.")
        elif name not in certain and (name in privileged or _USUALLY_OPERATORS.fullmatch(name)):
            message = "They were taken for operators' namespaces, by their names or their rights in the whole cluster."
            notes.gap("teams", [name], message, "If one is a team's, add it with `adopt: true`.")
        else:
            teams[name] = namespace
    return dict(sorted(teams.items()))


def uses_gpus(pod: Json) -> bool:
    """Whether a pod asks for a GPU, a slice or a share."""
    requests = (each.get("resources", {}).get("requests", {}) for each in pod["spec"]["containers"])
    return any(is_gpu(resource) and amount(count) for each in requests for resource, count in each.items())


def _with_gpus_or_queues(snapshot: Snapshot) -> set[str]:
    # An operator's validator asks for a GPU too, but ends at once.
    pods = (pod for pod in snapshot.pods if uses_gpus(pod) and not is_daemon(pod))
    quotas = (
        each
        for each in snapshot["resourcequotas"]
        if any(is_gpu(key.removeprefix("requests.")) and amount(n) for key, n in each["spec"].get("hard", {}).items())
    )
    return {
        each["metadata"]["namespace"] for each in (*pods, *quotas, *snapshot["localqueues"], *snapshot["podgroups"])
    }


def _with_people(snapshot: Snapshot) -> set[str]:
    return {
        binding["metadata"]["namespace"]
        for binding in snapshot["rolebindings"]
        for subject in binding.get("subjects") or ()
        if subject["kind"] in ("Group", "User") and not subject["name"].startswith("system:")
    }


def _with_cluster_rights(snapshot: Snapshot) -> set[str]:
    """The namespaces in which a Deployment or DaemonSet runs with rights in the whole cluster."""
    accounts = {
        (subject.get("namespace"), subject["name"])
        for binding in snapshot["clusterrolebindings"]
        for subject in binding.get("subjects") or ()
        if subject["kind"] == "ServiceAccount"
    }
    running = {
        (each["metadata"]["namespace"], each["spec"]["template"]["spec"].get("serviceAccountName") or "default")
        for each in (*snapshot["deployments"], *snapshot["daemonsets"])
    }
    return {namespace for namespace, _ in running & accounts}
