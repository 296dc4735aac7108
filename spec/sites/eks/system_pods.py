"""The pods that the platform runs on EKS's system nodes, and what they request."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from gpuyard.spec.resolved.cluster import Cluster
from gpuyard.spec.sites.eks.nodes import autoscaled
from gpuyard.spec.storage import EfsSpec, LocalSpec, LustreSpec, S3Spec


class Pods(NamedTuple):
    """Pods that request the same."""

    copies: int | None
    """None for a DaemonSet: one on each node."""
    millicores: int = 0
    mib: int = 0


class Load(NamedTuple):
    millicores: int
    mib: int
    pods: int


# As `helm template` renders each pinned chart with gpuyard's values. Hooks' Jobs are left out.
_CHARTS = {
    "argo-cd": [Pods(6)],
    "argo-workflows": [Pods(2)],
    "aws-fsx-csi-driver": [Pods(None, 30, 104)],
    "cert-manager": [Pods(3)],
    "cluster-autoscaler": [Pods(1, 100, 600)],
    "external-secrets": [Pods(3)],
    "falco": [Pods(None, 100, 512), Pods(2)],
    "fluid": [Pods(None), Pods(4)],
    "gpu-operator": [Pods(1, 200, 100), Pods(1, 100, 128), Pods(1, 10, 128), Pods(None, 5, 64)],
    "istio-cni": [Pods(None, 100, 100)],
    "istiod": [Pods(2, 250, 512)],
    "jobset": [Pods(1, 500, 128)],
    "karpenter": [Pods(2, 500, 1024)],
    "keda": [Pods(3, 100, 100)],
    "kserve": [Pods(1, 200, 600)],
    "kserve-crd": [],
    "kube-prometheus-stack": [
        Pods(1, 250, 2048),
        Pods(1, 10, 64),
        Pods(1, 50, 256),
        Pods(1, 50, 128),
        Pods(1, 20, 128),
        Pods(None),
    ],
    "kubeflow-trainer": [Pods(1)],
    "kuberay-operator": [Pods(1, 100, 512)],
    "kueue": [Pods(2, 500, 512)],
    "kyverno": [Pods(2, 100, 128), Pods(3, 100, 64)],
    "lws": [Pods(1, 1000, 1024)],
    "opencost": [Pods(1, 20, 110)],
    "velero": [Pods(1)],
    "volcano": [Pods(3)],
}
_OWN = {"local-path-provisioner": [Pods(1, 50, 128)], "mlflow": [Pods(1, 250, 1024)]}
# AWS may change these with an add-on's version. Where the requests are not known, only the pods are counted.
EKS_ADDONS = {
    "aws-ebs-csi-driver": [Pods(2, 50, 200), Pods(None, 30, 120)],
    "aws-efs-csi-driver": [Pods(2), Pods(None)],
    "aws-mountpoint-s3-csi-driver": [Pods(1), Pods(None)],
    "coredns": [Pods(2, 100, 70)],
    "eks-pod-identity-agent": [Pods(None)],
    "kube-proxy": [Pods(None, 100)],
    "metrics-server": [Pods(2, 100, 200)],
    "vpc-cni": [Pods(None, 50)],
}
_PODS = _CHARTS | _OWN | EKS_ADDONS

_ALWAYS = ("aws-ebs-csi-driver", "coredns", "eks-pod-identity-agent", "kube-proxy", "metrics-server", "vpc-cni")
_DRIVERS = {
    EfsSpec: "aws-efs-csi-driver",
    LocalSpec: "local-path-provisioner",
    LustreSpec: "aws-fsx-csi-driver",
    S3Spec: "aws-mountpoint-s3-csi-driver",
}


def system_pods(cluster: Cluster) -> dict[str, list[Pods]]:
    """By chart or add-on. A chart whose overrides resize its pods is left out, as are the user's own charts."""
    return {key: _PODS[key] for key in _switched_on(cluster) if not _resizes(cluster.spec.overrides(key))}


def load(parts: Mapping[str, list[Pods]], nodes: int) -> Load:
    """The sum of the requests, on that many nodes."""
    counted = [(nodes if each.copies is None else each.copies, each) for part in parts.values() for each in part]
    return Load(
        sum(count * each.millicores for count, each in counted),
        sum(count * each.mib for count, each in counted),
        sum(count for count, _ in counted),
    )


def _switched_on(cluster: Cluster) -> Iterator[str]:
    spec, pools = cluster.spec, cluster.pools.values()
    yield from (*_ALWAYS, "kueue", *spec.operator_charts)
    if cluster.gpu_pools:
        yield "gpu-operator"
    if spec.monitoring.enabled:
        yield "kube-prometheus-stack"
    if any(map(autoscaled, pools)):
        yield "cluster-autoscaler"
    if any(pool.karpenter for pool in pools):
        yield "karpenter"
    for kind, driver in _DRIVERS.items():
        if any(isinstance(store, kind) for store in cluster.storage.values()):
            yield driver
    for service in spec.services.enabled:
        yield from ("istio-cni", "istiod") if service == "istio" else (service.replace("_", "-"),)


def _resizes(overrides: Mapping[str, Any]) -> bool:
    return any(
        key in ("resources", "replicas", "replicaCount") or (isinstance(value, Mapping) and _resizes(value))
        for key, value in overrides.items()
    )
