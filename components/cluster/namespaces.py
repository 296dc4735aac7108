"""The namespaces that the platform's own components run in."""

from gpuyard.components.kubernetes import Manifest, manifest


def platform_namespace(name: str, pod_security: str) -> Manifest:
    """A Namespace with a Pod Security level. Without one, the cluster's own default might refuse the pods."""
    return manifest("v1", "Namespace", name, labels={"pod-security.kubernetes.io/enforce": pod_security})


def privileged_namespace(name: str) -> Manifest:
    """A Namespace that allows privileged pods, for operators that load drivers."""
    return platform_namespace(name, "privileged")
