"""An existing cluster whose pools find their nodes by label."""

from gpuyard.policies import preflight
from support.stacks import edited

GPU = "nvidia.com/gpu"


def _pool(group, nodes, gpus=2, **more):
    hardware = {"cpu": 32, "memory": "256Gi"} | ({"gpu": "L40S", "gpus": gpus} if gpus else {})
    return {"hardware": hardware, "selector": {"example.com/group": group}, "nodes": nodes, **more}


def spec(edits=None):
    """`train` is queued and grows, `hub` has no queue, and `mixed` has a queue and no taint."""
    document = {
        "name": "lab",
        "existing": {"context": "lab", "distribution": "kubeadm"},
        "pools": {
            "train": _pool("train", {"min": 1, "max": 4}, labels={"tier": "gold"}),
            "hub": _pool("hub", {"min": 0, "max": 2}, queued=False, taints=[f"{GPU}=hub:NoSchedule"]),
            "mixed": _pool("mixed", 1, tainted=False),
        },
        "teams": {"alpha": {"groups": {"alpha": "engineer"}, "quota": {"train": 8, "mixed": 2}}},
        "monitoring": {"enabled": False},
    }
    return edited({"config": {"gpuyard:cluster": document}}, edits)["config"]["gpuyard:cluster"]


def cluster(edits=None):
    return preflight(spec(edits), None)


def marks(node):
    """What people would compare of a node: its labels, its annotations and its taints."""
    metadata = node["metadata"]
    taints = {f"{each['key']}={each.get('value', '')}:{each['effect']}" for each in node["spec"].get("taints", [])}
    annotations = {key: text for key, text in metadata.get("annotations", {}).items() if "simulated" not in key}
    return {"labels": metadata.get("labels", {}), "annotations": annotations, "taints": taints}
