"""The namespaces that the platform's own components run in."""

from gpuyard.components.kubernetes import Manifest, manifest
from gpuyard.spec.addons.record import Addon


def platform_namespace(name: str, pod_security: str) -> Manifest:
    """A Namespace with a Pod Security level. Without one, the cluster's own default might refuse the pods."""
    return manifest("v1", "Namespace", name, labels={"pod-security.kubernetes.io/enforce": pod_security})


def addon_namespace(addon: Addon) -> Manifest:
    """The namespace of an add-on that has one of its own, at the Pod Security level that its record gives."""
    if not addon.pod_security:
        raise ValueError(f"The add-on {addon.key} runs in {addon.namespace}, which is not gpuyard's to create.")
    return platform_namespace(addon.namespace, addon.pod_security)
