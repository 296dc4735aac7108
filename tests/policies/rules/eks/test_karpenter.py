"""Mistakes in a pool's sizes, limits, disruption, tags and kubelet settings."""

import pytest

from support.sizes import C7A, G5, pool_findings

POOL = {"instanceType": G5, "limits": {"gpus": 16}}
TWO = {"limits": None, "nodes": {"min": 0, "max": 2}}
MANAGED = TWO | {"provisioner": "managed", "instanceType": G5[0]}


def budget(**keys):
    return {"disruption": {"budgets": [{"nodes": 1} | keys]}}


def test_a_pool_with_limits_has_no_finding():
    pool = POOL | {"sizes": {G5[0]: {"weight": 5}}} | budget(schedule="@daily", duration="1h 30m", reasons="empty")
    assert pool_findings(pool, "error") | pool_findings(pool, "warning") == {}


@pytest.mark.parametrize(
    ("keys", "path", "said"),
    [
        (MANAGED | {"instanceType": G5}, "instanceType", "provisioner: karpenter"),
        ({"instanceType": [G5[0], C7A[0]]}, "instanceType", "no GPU"),
        (MANAGED | {"disruption": {"consolidateAfter": "1m"}}, "disruption", "provisioner: karpenter"),
        (MANAGED | {"limits": {"gpus": 4}}, "limits", "provisioner: karpenter"),
        ({"limits": {"gpus": 4}}, "limits.gpus", "g5.48xlarge has 8 GPUs"),
        ({"limits": {"memory": "1Ki", "gpus": 8}}, "limits.memory", "MiB"),
        ({"limits": {}}, "limits", "empty"),
        ({"limits": {"gpu": 8}}, "limits.gpu", "gpus"),
        ({"instanceType": C7A}, "limits.gpus", "no GPUs"),
        ({"sizes": {"g5.xlarge": {"weight": 1}}}, "sizes.g5.xlarge", "not in the pool"),
        ({"sizes": {G5[0]: {"weight": 101}}}, f"sizes.{G5[0]}.weight", "100"),
        ({"sizes": {G5[0]: {"disk": "5Gi"}}}, f"sizes.{G5[0]}.disk", "cannot boot"),
        ({"instanceType": ["g5.8xlarge", "g6.8xlarge"], "fabric": "efa", "zone": "us-west-2a"}, "fabric", "both"),
        ({"instanceType": ["g5.8xlarge", "p3dn.24xlarge"]}, "instanceType", "BF16"),
        ({"disruption": {"consolidateAfter": 30}}, "disruption.consolidateAfter", "duration"),
        ({"disruption": {"consolidationPolicy": "WhenEmtpy"}}, "disruption.consolidationPolicy", "WhenEmpty"),
        ({"disruption": {"expireAfter": 0}}, "disruption", "Never"),
        (budget(nodes="120%"), "disruption.budgets.0.nodes", "percentage"),
        (budget(schedule="0 9 * * *"), "disruption.budgets.0", "both"),
        (budget(schedule="0 25 * * *", duration="1h"), "disruption.budgets.0.schedule", "not a schedule"),
        (budget(schedule="0 9 * * *", duration="90s"), "disruption.budgets.0", "whole minutes"),
        ({"tags": {"karpenter.sh/nodepool": "x"}}, "tags.karpenter.sh/nodepool", "belongs to"),
        ({"kubelet": {"topologyManager": "none"}}, "kubelet.topologyManager", "topologyManager"),
        ({"kubelet": {"maxPods": 8}}, "kubelet.maxPods", "DaemonSets"),
        ({"kubelet": {"systemReserved": {"cpu": 31}}}, "kubelet", "g5.8xlarge has 550m"),
        ({"kubelet": {"imageGCHighThresholdPercent": 70}}, "kubelet", "(80)"),
        ({"kubelet": {"evictionSoft": {"memory.available": "1Gi"}}}, "kubelet", "grace period"),
        ({"kubelet": {"cpuManagerPolicyOptions": {"full-pcpus-only": True}}}, "kubelet", "static"),
    ],
)
def test_a_mistake_is_an_error_that_names_its_cause(keys, path, said):
    finding = pool_findings(POOL | keys, "error")[path]
    assert said in f"{finding.message} {finding.fix}"


@pytest.mark.parametrize(
    ("keys", "path", "said"),
    [
        (TWO, "nodes", "limits: {gpus: 16}"),
        (TWO | {"instanceType": C7A}, "nodes", "limits: {cpu: 384}"),
        ({"queued": False, "sizes": {G5[0]: {"weight": 5}}}, "sizes", "2 times its maximum"),
        ({"disruption": {"expireAfter": "30d"}}, "disruption.expireAfter", "720h"),
        ({"disruption": {"consolidationPolicy": "Balanced"}}, "disruption.consolidationPolicy", "evicts"),
        (budget(reasons=["Drifted"]), "disruption.budgets", "busy nodes"),
        (budget(nodes=0), "disruption.budgets", "never remove"),
        ({"kubelet": {"maxPods": 250}}, "kubelet.maxPods", "234 pods"),
        ({"kubelet": {"topologyManagerPolicy": "single-numa-node"}}, "kubelet.topologyManagerPolicy", "fails a pod"),
    ],
)
def test_a_setting_that_could_stall_or_end_jobs_is_a_warning(keys, path, said):
    assert pool_findings(POOL | keys, "error") == {}
    finding = pool_findings(POOL | keys, "warning")[path]
    assert said in f"{finding.message} {finding.fix}"
