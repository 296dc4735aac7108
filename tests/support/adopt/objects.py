"""Kubernetes objects as clusters have them, for `gpuyard adopt`'s tests. None is made with gpuyard's code."""

import copy
import re
from collections import defaultdict

from gpuyard.operations.adopt.reading import Snapshot
from gpuyard.operations.adopt.stack import describe

GPU = "nvidia.com/gpu"
RBAC = "rbac.authorization.k8s.io"
EVERYTHING = [{"operator": "Exists"}]


def thing(api_version, kind, name, labels=None, annotations=None, **fields):
    """An object called NAME or NAMESPACE/NAME."""
    namespace, _, name = name.rpartition("/")
    given = {"name": name, "namespace": namespace, "labels": labels, "annotations": annotations}
    return {"apiVersion": api_version, "kind": kind, "metadata": {k: v for k, v in given.items() if v}, **fields}


def node(name, labels=None, offers=None, *, cpu=64, memory="512Gi", taints=(), kubelet="v1.34.1", allocatable=None):
    capacity = {"cpu": str(cpu), "memory": memory, "pods": "110"} | {k: str(v) for k, v in (offers or {}).items()}
    own = {"kubernetes.io/hostname": name[:63].rstrip(".-"), "kubernetes.io/os": "linux", "kubernetes.io/arch": "amd64"}
    parsed = (re.fullmatch(r"([^=:]+)=?(.*):(\w+)", each).groups() for each in taints)
    spec = {"taints": [{"key": key, "value": value, "effect": effect} for key, value, effect in parsed]}
    status = {
        "capacity": capacity,
        "allocatable": capacity | (allocatable or {}),
        "nodeInfo": {"kubeletVersion": kubelet},
    }
    return thing("v1", "Node", name, own | (labels or {}), spec=spec, status=status)


def discovered(product, count, mib, **more):
    """GPU Feature Discovery's labels."""
    values = {"product": product, "count": count, "memory": mib, "replicas": 1, "present": "true"}
    values |= {key.replace("_", "-"): value for key, value in more.items()}
    return {f"{GPU}.{key}": str(value) for key, value in values.items()}


def namespace(name, labels=None, annotations=None):
    return thing("v1", "Namespace", name, labels, annotations)


def pod(name, on=None, requests=None, *, image="nvcr.io/nvidia/pytorch:25.01-py3", tolerations=(), phase="Running"):
    amounts = {key: str(value) for key, value in (requests or {}).items()}
    container = {"name": "main", "image": image, "resources": {"requests": amounts, "limits": amounts}}
    spec = {"containers": [container], "initContainers": [], "tolerations": list(tolerations), "schedulerName": "none"}
    return thing("v1", "Pod", name, spec=spec | ({"nodeName": on} if on else {}), status={"phase": phase})


def controller(name, image, kind="Deployment", *, container="main", account="default", args=()):
    # No scheduler has this name, so the pods that the real controllers make stay off the nodes.
    containers = [{"name": container, "image": image, "args": list(args)}]
    spec = {"containers": containers, "schedulerName": "none", "serviceAccountName": account}
    labels = {"app": name.rpartition("/")[2]}
    template = {"metadata": {"labels": labels}, "spec": spec}
    return thing("apps/v1", kind, name, spec={"selector": {"matchLabels": labels}, "template": template})


def binding(name, role, *subjects, role_kind="ClusterRole"):
    """A RoleBinding, or without a namespace a ClusterRoleBinding. A subject is a group's name, or a whole subject."""
    whole = [{"kind": "Group", "apiGroup": RBAC, "name": each} if isinstance(each, str) else each for each in subjects]
    reference = {"apiGroup": RBAC, "kind": role_kind, "name": role}
    return thing(
        f"{RBAC}/v1", "RoleBinding" if "/" in name else "ClusterRoleBinding", name, roleRef=reference, subjects=whole
    )


def role(name, verbs, resources=("*",), groups=("*",), **more):
    rules = [{"apiGroups": list(groups), "resources": list(resources), "verbs": list(verbs), **more}]
    return thing(f"{RBAC}/v1", "Role" if "/" in name else "ClusterRole", name, rules=rules)


def resource_quota(name, hard, **more):
    return thing("v1", "ResourceQuota", name, spec={"hard": {key: str(value) for key, value in hard.items()}, **more})


def claimed_volume(claim, source, modes=("ReadWriteMany",), policy="Retain"):
    """A PersistentVolume, and the claim NAMESPACE/NAME that is bound to it."""
    (space, name), volume = claim.split("/"), claim.replace("/", "-")
    both = {"accessModes": list(modes), "storageClassName": ""}
    spec = {"capacity": {"storage": "1Ti"}, "persistentVolumeReclaimPolicy": policy, **source, **both}
    wanted = {"resources": {"requests": {"storage": "1Ti"}}, "volumeName": volume, **both}
    return [
        thing("v1", "PersistentVolume", volume, spec=spec | {"claimRef": {"namespace": space, "name": name}}),
        thing("v1", "PersistentVolumeClaim", claim, spec=wanted, status={"phase": "Bound"}),
    ]


def kueue(kind, name, version="v1beta2", **spec):
    return thing(f"kueue.x-k8s.io/{version}", kind, name, spec=spec)


def cluster_queue(name, flavors, version="v1beta2", **spec):
    """`flavors` gives each resource's nominal quota, or all its fields, by flavor."""
    listed = [
        {
            "name": flavor,
            "resources": [
                {"name": key, **(quota if isinstance(quota, dict) else {"nominalQuota": quota})}
                for key, quota in quotas.items()
            ],
        }
        for flavor, quotas in flavors.items()
    ]
    covered = defaultdict(list)
    for flavor, quotas in zip(listed, flavors.values(), strict=True):
        covered[tuple(quotas)].append(flavor)
    groups = [{"coveredResources": list(resources), "flavors": each} for resources, each in covered.items()]
    return kueue("ClusterQueue", name, version, **{"namespaceSelector": {}, "resourceGroups": groups} | spec)


def local_queue(space, queue, version="v1beta2"):
    return kueue("LocalQueue", f"{space}/{queue}", version, clusterQueue=queue)


def plural(kind):
    return re.sub("s$", "se", kind.lower()) + "s"


def snapshot_of(objects):
    """What reading would find in a cluster that has these objects, and the namespaces that they are in."""
    found, versions = defaultdict(list), defaultdict(list)
    for each in copy.deepcopy([*namespaces_for(objects), *objects]):
        found[plural(each["kind"])].append(each)
        group, _, version = each["apiVersion"].rpartition("/")
        versions[group] = list(dict.fromkeys([*versions[group], version]))
    built_in = {group: ["v1"] for group in ("apps", "batch", "autoscaling", "policy")}
    return Snapshot("lab", dict(found), built_in | versions, autoscaler_status="configmaps" in found)


def namespaces_for(objects):
    """The namespaces that `objects` are in and do not include."""
    given = {each["metadata"]["name"] for each in objects if each["kind"] == "Namespace"}
    return [
        namespace(name) for name in sorted({each["metadata"].get("namespace") for each in objects} - given - {None})
    ]


def adopted(*objects):
    return describe(snapshot_of(objects), "lab")


def said(result, name):
    """All that the list of what was not expressed says about an object."""
    return " ".join(gap.text for gap in result.gaps if name in gap.objects)
