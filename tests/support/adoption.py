"""Objects as a cluster's owners write them by hand, for the tests of adoption."""

KUEUE = "kueue.x-k8s.io/v1beta2"
GPU = "nvidia.com/gpu"


def body(api_version, kind, name, namespace=None, labels=None, **fields):
    metadata = {"name": name, "namespace": namespace, "labels": labels}
    return {"apiVersion": api_version, "kind": kind, "metadata": {k: v for k, v in metadata.items() if v}, **fields}


def flavor(name, node_labels=None):
    return body(KUEUE, "ResourceFlavor", name, spec={"nodeLabels": node_labels or {}})


def quota(flavor_name, gpus, **others):
    amounts = {GPU: gpus, **others}
    resources = [{"name": name, "nominalQuota": amount} for name, amount in amounts.items()]
    return {
        "resourceGroups": [
            {"coveredResources": list(amounts), "flavors": [{"name": flavor_name, "resources": resources}]}
        ]
    }


def cluster_queue(name, spec, **more):
    return body(KUEUE, "ClusterQueue", name, spec={"namespaceSelector": {}} | spec | more)
