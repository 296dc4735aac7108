"""The PriorityClass of the platform's own pods."""

from gpuyard.components.kubernetes import Manifest, manifest

# The highest that Kubernetes allows outside its two `system-` classes. Those would not do: the kubelet never evicts
# their pods, however much memory or disk they take, and CoreDNS could not preempt them.
PLATFORM_PRIORITY = 10**9


def priority_class_name(owner: str) -> str:
    """The name of the PriorityClass of the component `owner`. Each has its own, so that it also works alone."""
    return f"gpuyard-platform-{owner}"


def priority_class(owner: str) -> Manifest:
    """A PriorityClass whose pods are scheduled before any team's, and preempt teams' pods if no node has room."""
    return manifest("scheduling.k8s.io/v1", "PriorityClass", priority_class_name(owner), value=PLATFORM_PRIORITY)
