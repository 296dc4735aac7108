"""A cluster with one Karpenter pool of several sizes, called `p`, all of which one team may use."""

from gpuyard.policies import preflight
from gpuyard.policies.review import review

G5 = ["g5.8xlarge", "g5.12xlarge", "g5.48xlarge"]
"""Nodes of 1, 4 and 8 A10Gs, at $2.448, $5.672 and $16.288 an hour."""
C7A = ["c7a.2xlarge", "c7a.48xlarge"]
"""Nodes of 8 and 192 vCPUs, at $0.41056 and $9.85344 an hour."""


def keys(pool, quota="100%", **more):
    pool = {"provisioner": "karpenter"} | pool
    quotas = {"p": quota} if pool.get("queued", True) else {}
    team = {"awsRoles": {"arn:aws:iam::123456789012:role/lab": "scientist"}, "quota": quotas}
    eks = {"version": "1.35", "zones": ["us-west-2a", "us-west-2b"]}
    return {"name": "lab", "eks": eks, "pools": {"p": pool}, "teams": {"lab": team}} | more


def with_pool(pool, quota="100%", **more):
    return preflight(keys(pool, quota, **more), "us-west-2")


def pool_findings(pool, severity):
    """The findings on the pool, by their path below it."""
    found = review(keys(pool), "us-west-2").findings
    own = (each for each in found if each.severity == severity and each.path.startswith("pools.p"))
    return {each.path.removeprefix("pools.p."): each for each in own}
