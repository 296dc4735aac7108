"""Pools that would be accepted by Kubernetes and AWS, and then not do what their file says."""

import pytest

from support.reviewing import found, reviewed

P5 = {"instanceType": "p5.48xlarge", "nodes": 1}
G6 = {"instanceType": "g6.xlarge", "nodes": {"min": 0, "max": 2}}
A100 = {"hardware": {"gpu": "A100-SXM-80GB", "gpus": 8, "cpu": 96, "memory": "1Ti"}, "nodes": ["node-1"]}


def findings(pool, rule):
    stack = "onprem" if "hardware" in pool else "dev"
    return [each for each in reviewed(stack, {"pools.new": pool}).findings if each.rule == rule]


def test_a_dra_pool_that_starts_at_zero_nodes_is_refused():
    assert found("dev", {"pools.new": G6 | {"dra": True}}) == [("dra", "pools.new.nodes")]


@pytest.mark.parametrize("nodes", [{"min": 1, "max": 2}, 2, 0])
def test_a_dra_pool_may_keep_a_node_or_have_a_fixed_size(nodes):
    assert found("dev", {"pools.new": G6 | {"dra": True, "nodes": nodes}}) == []


@pytest.mark.parametrize(
    ("pool", "says"),
    [
        # From AWS's eni-max-pods.txt, and the caps of 110 and 250 on a managed node group.
        (P5 | {"sharing": {"mig": {"1g.10gb": 7}, "timeSlicing": 4}}, "at most 100 pods"),
        (P5 | {"sharing": {"timeSlicing": 12}}, "at most 100 pods"),
        (P5 | {"sharing": {"mig": {"1g.10gb": 7}}, "fabric": "efa", "zone": "us-west-2a"}, "addresses for 49 pods"),
        (G6 | {"instanceType": "g4dn.xlarge", "sharing": {"mps": 24}}, "at most 29 pods"),
        (G6 | {"instanceType": ["g6.4xlarge", "g6.xlarge"], "sharing": {"timeSlicing": 60}}, "58 pods on a g6.xlarge"),
        (G6 | {"instanceType": "g6.4xlarge", "sharing": {"timeSlicing": 120}}, "at most 110 pods"),
        (G6 | {"instanceType": "g6.48xlarge", "sharing": {"timeSlicing": 32}}, "at most 250 pods"),
        (A100 | {"sharing": {"timeSlicing": 16}}, "110 pods unless `maxPods` is raised"),
    ],
)
def test_more_shares_than_a_node_takes_pods_is_a_warning(pool, says):
    (finding,) = findings(pool, "too-many-shares")
    assert (finding.severity, finding.path) == ("warning", "pools.new.sharing")
    assert says in finding.message


def test_the_number_of_shares_that_it_advises_fits():
    (finding,) = findings(P5 | {"sharing": {"timeSlicing": 12}}, "too-many-shares")
    assert "Lower `timeSlicing` to 11" in finding.fix
    assert findings(P5 | {"sharing": {"timeSlicing": 11}}, "too-many-shares") == []
    assert findings(P5 | {"sharing": {"mig": {"1g.10gb": 7}}}, "too-many-shares") == []


@pytest.mark.parametrize(
    "taint",
    [
        "efs.csi.aws.com/agent-not-ready:NoExecute",
        "fsx.csi.aws.com/agent-not-ready:NoSchedule",
        "node.cilium.io/agent-not-ready=true:NoExecute",
        "cni.istio.io/not-ready:NoSchedule",
        "node.cloudprovider.kubernetes.io/uninitialized=true:NoSchedule",
        "startup-taint.cluster-autoscaler.kubernetes.io/warm-up:NoSchedule",
        "ignore-taint.cluster-autoscaler.kubernetes.io/warm-up:NoSchedule",
    ],
)
@pytest.mark.parametrize("pool", [G6, G6 | {"provisioner": "karpenter"}, A100])
def test_a_startup_taint_is_refused_because_jobs_would_tolerate_it(pool, taint):
    (finding,) = findings(pool | {"taints": [taint]}, "startup-taint")
    assert (finding.severity, finding.path) == ("error", "pools.new.taints")


@pytest.mark.parametrize(
    "taint", ["dedicated=startup:NoSchedule", "example.com/ready:NoSchedule", "startups:NoExecute"]
)
def test_other_taints_are_not_taken_for_startup_taints(taint):
    assert findings(G6 | {"taints": [taint]}, "startup-taint") == []


def test_a_startup_taint_works_where_nothing_tolerates_it_or_scales():
    pool = {"instanceType": "m7i.large", "nodes": 2, "queued": False, "taints": ["cni.istio.io/not-ready:NoSchedule"]}
    assert findings(pool, "startup-taint") == []


@pytest.mark.parametrize(
    ("mig", "says"),
    [
        ([{"devices": [0], "2g.20gb": 3, "1g.10gb": 1}, {"devices": [1], "4g.40gb": 1}], "a MIG layout for each GPU"),
        ([{"devices": "all", "mig-enabled": True, "mig-devices": {"1g.10gb": 7}}], "a MIG layout for each GPU"),
        ({"devices": [0, 1], "1g.10gb": 7}, "a MIG layout for each GPU"),
        ({0: {"1g.10gb": 7}, 1: {"7g.80gb": 1}}, "a MIG layout for each GPU"),
        ([{"1g.10gb": 7}, {"7g.80gb": 1}], "slices of each profile on one GPU"),
        (["3g.40gb", "3g.40gb"], "slices of each profile on one GPU"),
        ("all-1g.10gb", "slices of each profile on one GPU"),
    ],
)
def test_the_mig_managers_own_forms_are_answered_with_ours(mig, says):
    pool = A100 | {"sharing": {"mig": mig}}
    assert found("onprem", {"pools.new": pool}) == [("mig-layout", "pools.new.sharing.mig")]
    assert says in findings(pool, "mig-layout")[0].message


def test_a_pool_under_volcano_cannot_be_packed():
    (finding,) = findings(A100 | {"scheduler": "volcano", "topology": ["rack"]}, "packed")
    assert "Kueue does not schedule it" in finding.message


@pytest.mark.parametrize("key", ["cpu", "gpus"])
def test_no_machine_has_an_absurd_number_of_processors(key):
    pool = A100 | {"hardware": A100["hardware"] | {key: 10**400}}
    assert [path for _, path in found("onprem", {"pools.new": pool})] == [f"pools.new.hardware.{key}"]
