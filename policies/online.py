"""`gpuyard check --online`: the checks that need more than the stack file. They change nothing."""

from importlib import import_module

from gpuyard.spec.findings import Finding
from gpuyard.spec.resolved import Cluster


def check_online(cluster: Cluster) -> list[Finding]:
    """What `online_findings`, in the module `online` of the site's rules, finds in a cluster that has no errors."""
    return list(import_module(f"gpuyard.policies.rules.{cluster.site.key}.online").online_findings(cluster))
