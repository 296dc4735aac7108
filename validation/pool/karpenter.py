"""Reads from Karpenter why a pool has no nodes."""

from gpuyard.kube.client import KubeClient
from gpuyard.spec.names import POOL_LABEL

NODE_POOLS = "/apis/karpenter.sh/v1/nodepools"


def cannot_launch(kube: KubeClient, pool: str) -> str | None:
    """Why one of the pool's NodePools is not Ready, so that Karpenter launches no node for it. Otherwise None."""
    for node_pool in kube.items(NODE_POOLS):
        if node_pool["spec"]["template"].get("metadata", {}).get("labels", {}).get(POOL_LABEL) != pool:
            continue
        unmet = {
            each["type"]: f"{each['type']} is {each['status']} ({each.get('message') or each.get('reason')})"
            for each in node_pool.get("status", {}).get("conditions", [])
            if each["status"] != "True"
        }
        if "Ready" in unmet:
            # Ready only summarises these two conditions, which give the cause.
            causes = [unmet[kind] for kind in ("ValidationSucceeded", "NodeClassReady") if kind in unmet]
            name = node_pool["metadata"]["name"]
            return f"Karpenter can launch no node for the NodePool {name}: {'; '.join(causes) or unmet['Ready']}."
    return None
