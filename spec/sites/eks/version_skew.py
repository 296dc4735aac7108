"""Kubernetes' rules on version skew, and on the steps by which a control plane is upgraded."""

MOST_SKEW = 3
"""By how many minor versions a kubelet may be older than its API server."""


def minor(version: str) -> int:
    """The minor number of a version such as `1.34`, or of an AMI release such as `1.34.9-20260714`."""
    return int(version.split(".")[1])


def step_problem(before: str, after: str) -> str | None:
    """Why a control plane cannot go from one version to the other in one update, and what to do."""
    if minor(after) < minor(before):
        return f"The cluster runs Kubernetes {before}, and gpuyard does not take it back to {after}. Keep {before}."
    if minor(after) > minor(before) + 1:
        return (
            f"The cluster runs Kubernetes {before}, and can go up only one minor version at a time. "
            f"Deploy 1.{minor(before) + 1} before {after}."
        )
    return None
