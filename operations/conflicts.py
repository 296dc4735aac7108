"""`gpuyard check --online` on an existing cluster: the conflicts that a preview would find there."""

from gpuyard.components.adoption_guard import ADOPTION_GATE
from gpuyard.kube.client import KubeClient
from gpuyard.kube.errors import ApiError
from gpuyard.operations.render import render
from gpuyard.policies.adoption.conflicts import conflicts, not_checked
from gpuyard.policies.adoption.footprint import Footprint
from gpuyard.spec.findings import Finding
from gpuyard.spec.resolved import Cluster
from gpuyard.stacks.ai_cluster import AiCluster


def footprint_of(cluster: Cluster) -> Footprint:
    """What the stack would put into its cluster, as its AdoptionGate is told."""
    (gate,) = (each for each in render(lambda: AiCluster(cluster.name, cluster)) if each["type"] == ADOPTION_GATE)
    return Footprint.model_validate_json(gate["inputs"]["footprint"])


def conflicts_with(context: str, cluster: Cluster) -> list[Finding]:
    """The stack's conflicts with the cluster of that kubeconfig context."""
    try:
        api = KubeClient.connect(None, context)
    except ApiError as error:
        return [not_checked("anything in the cluster", error)]
    return conflicts(api, footprint_of(cluster))
