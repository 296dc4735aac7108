"""`gpuyard check --online`: the checks that need more than the stack file. They change nothing."""

from importlib import import_module

from gpuyard.spec.findings import Finding
from gpuyard.spec.resolved import Cluster
from gpuyard.spec.sites.borrowing import BorrowsRules


def check_online(cluster: Cluster) -> list[Finding]:
    """What `online_findings`, in the module `online` of the site's rules, finds in a cluster that has no errors."""
    site = cluster.site
    keys = [site.key, *([site.lender] if isinstance(site, BorrowsRules) and site.on_lender(cluster) else [])]
    return [
        each for key in keys for each in import_module(f"gpuyard.policies.rules.{key}.online").online_findings(cluster)
    ]
