"""The checks before and after the control plane and each managed node group, against the sandbox's AWS."""

import time
import uuid
from base64 import b64decode
from dataclasses import replace
from types import SimpleNamespace

import pytest

from gpuyard.components.dynamic.aws_group_gate import NodeGroupGateProvider
from gpuyard.components.dynamic.aws_group_health import NodeGroupHealthProvider
from gpuyard.components.dynamic.aws_log_sweep import LogGroupSweepProvider
from gpuyard.components.dynamic.aws_node_group import ScalingBoundsProvider
from gpuyard.components.dynamic.aws_rebalancing import SuspendedRebalancingProvider
from gpuyard.components.dynamic.aws_rollout import NodeImageProvider, RolloutProvider
from gpuyard.components.dynamic.upgrade import UpgradeGateProvider
from support.aws_fixtures import role_and_subnets
from support.eks import TARGET, pool_alone

REGION, RELEASE = "eu-west-2", "1.34.9-20260714"
ISSUE = {"code": "AsgInstanceLaunchFailures", "message": "InsufficientInstanceCapacity", "resourceIds": []}


@pytest.fixture
def live(aws):
    """A cluster of Kubernetes 1.34 with one group in two zones. `record` is that group as EKS holds it."""
    from gpuyard.sandbox.aws.cloud.eks_state import CLUSTERS

    name, ec2, eks = f"c{uuid.uuid4().hex[:8]}", aws("ec2", REGION), aws("eks", REGION)
    role, subnets = role_and_subnets(aws, name, REGION)
    eks.create_cluster(name=name, version="1.34", roleArn=role["Arn"], resourcesVpcConfig={"subnetIds": subnets})
    template = ec2.create_launch_template(LaunchTemplateName=name, LaunchTemplateData={"EbsOptimized": True})
    eks.create_nodegroup(
        clusterName=name,
        nodegroupName="train-1",
        nodeRole=role["Arn"],
        subnets=subnets,
        instanceTypes=["m7i.large"],
        labels={"gpuyard.io/pool": "train"},
        releaseVersion=RELEASE,
        launchTemplate={"id": template["LaunchTemplate"]["LaunchTemplateId"], "version": "1"},
        scalingConfig={"minSize": 1, "desiredSize": 1, "maxSize": 4},
    )
    yield SimpleNamespace(
        upgrade=lambda version: eks.update_cluster_version(name=name, version=version),
        props={"region": REGION, "cluster": name, "group": "train-1"},
        record=CLUSTERS[REGION][name].node_groups["train-1"],
    )
    eks.delete_nodegroup(clusterName=name, nodegroupName="train-1")
    eks.delete_cluster(name=name)


@pytest.mark.sandbox
class TestAFileThatNamesNoVersion:
    def checked(self, live, last):
        news = live.props | {"version": "1.36", "keepRunning": True}
        return UpgradeGateProvider().check({"version": last} if last else {}, news)

    def test_a_new_stack_gets_the_default(self, live):
        assert self.checked(live, None).inputs["version"] == "1.36"

    def test_an_upgrade_that_failed_before_the_control_plane_moved_is_not_resumed(self, live):
        assert self.checked(live, "1.35").inputs["version"] == "1.34"

    def test_an_upgrade_by_aws_is_followed_without_replacing_nodes(self, live):
        live.upgrade("1.35")
        assert self.checked(live, "1.34").inputs["version"] == "1.35"
        news = {"asked": False, "release": "1.35.6-20260714", "keepRunning": True}
        assert not NodeImageProvider().diff("", {"release": RELEASE}, news).changes

    def test_a_running_version_that_gpuyard_does_not_know_must_be_named(self, live):
        for minor in range(35, 46):
            live.upgrade(f"1.{minor}")
        (failure,) = self.checked(live, "1.34").failures
        assert 'Set eks.version to "1.45"' in failure.reason


def gate(live, olds=None, **changes):
    immutable = {"instanceTypes": ["m7i.large"], "subnets": live.record["subnets"][::-1]}
    props = {"name": "c-train", "pool": "train", "prefix": "train-", "version": "1.35", "release": RELEASE}
    news = live.props | props | {"immutable": immutable} | changes
    return " ".join(each.reason for each in NodeGroupGateProvider().check(olds or {}, news).failures)


@pytest.mark.sandbox
def test_a_held_pool_may_stay_but_may_not_be_created_or_replaced(live):
    assert gate(live) == ""
    for changes in (
        {"pool": "new"},
        {"cluster": "new"},
        {"prefix": "train-block-"},
        {"immutable": {"instanceTypes": ["m7i.xlarge"]}},
        {"immutable": {"subnets": live.record["subnets"][:1]}},
    ):
        assert "would create or replace" in gate(live, **changes)
        assert gate(live, **changes, version="1.34") == ""
    assert "No node may be newer" in gate(live, version="1.33")
    assert "3 minor versions" in gate(live, version="1.38")


@pytest.mark.sandbox
def test_a_failed_group_is_reported_in_the_preview_and_fails_the_update(live, capsys):
    live.record.update(status="CREATE_FAILED", health={"issues": [ISSUE]})
    assert gate(live, {"pool": "train"}, version="1.34") == ""
    assert "pulumi up --replace '**:NodeGroup::c-train'" in capsys.readouterr().out
    props = live.props | {"least": 0, "groupUrn": "urn:a$b"}
    assert NodeGroupHealthProvider().diff("", props, props).changes
    with pytest.raises(RuntimeError, match=r"(?s)InsufficientInstanceCapacity.*--replace 'urn:a\$b'"):
        NodeGroupHealthProvider().create(props)


@pytest.mark.sandbox
def test_a_degraded_group_is_resized_without_a_wait_and_fails_only_an_update_that_needs_its_nodes(live, capsys):
    live.record.update(status="DEGRADED", health={"issues": [ISSUE]})
    ScalingBoundsProvider().update("", {}, live.props | {"min": 2, "max": 8})
    assert live.record["scalingConfig"] == {"minSize": 2, "desiredSize": 2, "maxSize": 8}
    props, health = live.props | {"least": 2, "groupUrn": "urn"}, NodeGroupHealthProvider()
    with pytest.raises(RuntimeError, match=r"is DEGRADED.*InsufficientInstanceCapacity"):
        health.update("", {}, props)
    assert not health.diff("", props, props).changes
    assert "InsufficientInstanceCapacity" in capsys.readouterr().out
    health.update("", props, props | {"least": 0})


@pytest.mark.sandbox
def test_a_degraded_group_that_has_its_minimum_and_only_failed_to_grow_holds_up_no_update(live, monkeypatch):
    from moto.core.responses import ActionResult

    from gpuyard.sandbox.aws.cloud.autoscaling import AutoScaling

    # The sandbox's groups have no instances.
    found = {"AutoScalingGroups": [{"Instances": [{"LifecycleState": each} for each in ("InService", "Pending")]}]}
    monkeypatch.setattr(AutoScaling, "describe_auto_scaling_groups", lambda _: ActionResult(found))
    live.record.update(status="DEGRADED", health={"issues": [ISSUE]})
    props, health = live.props | {"least": 1, "groupUrn": "urn"}, NodeGroupHealthProvider()
    health.create(props)
    with pytest.raises(RuntimeError, match="is DEGRADED"):
        health.create(props | {"least": 2})
    live.record.update(health={"issues": [ISSUE, {"code": "NodeCreationFailure"}]})
    with pytest.raises(RuntimeError, match="NodeCreationFailure"):
        health.create(props)


@pytest.mark.parametrize(("start", "needed"), [("2020-01-01T11:30:00Z", 2), ("2099-01-01T11:30:00Z", 0)])
def test_a_block_that_has_not_started_is_ordered_but_need_not_have_launched(start, needed):
    capacity = {"block": "cr-0123456789abcdef0", "start": start, "end": "2099-01-08T11:30:00Z"}
    pool = pool_alone(instanceType="p5.48xlarge", zone="us-west-2a", capacity=capacity, nodes=2)
    assert pool.one("NodeGroup")["inputs"]["scalingConfig"]["minSize"] == 2
    assert pool.one("NodeGroupHealth")["inputs"]["least"] == needed


@pytest.mark.sandbox
def test_zones_are_rebalanced_only_while_eks_replaces_the_nodes(live, monkeypatch):
    from gpuyard.sandbox.aws.cloud.eks_nodes import NodeGroups

    suspended = live.record["resources"]["autoScalingGroups"][0]["suspended"]
    SuspendedRebalancingProvider().create(live.props)
    assert suspended == {"AZRebalance"}
    meanwhile, upgrade = [], NodeGroups.update_nodegroup_version

    def watched(self):
        meanwhile.append(set(suspended))
        return upgrade(self)

    monkeypatch.setattr(NodeGroups, "update_nodegroup_version", watched)
    news = live.props | {"latest": 1, "release": "1.34.9-20260801", "emptyFirst": False}
    RolloutProvider().update("", news, news)
    assert (meanwhile, suspended) == ([set()], {"AZRebalance"})
    suspended.clear()  # as a kill during the update leaves it
    RolloutProvider().update("", news, news)
    assert suspended == {"AZRebalance"}


@pytest.mark.sandbox
@pytest.mark.parametrize("case", ["last lines", "ours", "running", "a whole life"])
def test_only_a_log_group_that_eks_made_for_a_deleted_clusters_last_lines_is_swept(aws, live, case):
    logs, cluster = aws("logs", REGION), live.props["cluster"] + "-gone" * (case != "running")
    group, props = {"logGroupName": f"/aws/eks/{cluster}/cluster"}, {"region": REGION, "cluster": cluster}
    logs.create_log_group(**group)
    logs.create_log_stream(**group, logStreamName="audit")
    # CloudWatch takes events of up to two hours ahead.
    seconds = time.time() + (5400 if case == "a whole life" else 0)
    logs.put_log_events(**group, logStreamName="audit", logEvents=[{"timestamp": int(seconds * 1000), "message": "a"}])
    if case == "ours":
        logs.put_retention_policy(**group, retentionInDays=90)
    LogGroupSweepProvider().delete("", props)
    left = logs.describe_log_groups(logGroupNamePrefix=group["logGroupName"])["logGroups"]
    assert bool(left) is (case != "last lines")
    if case == "a whole life":
        with pytest.raises(RuntimeError, match="logs of an earlier cluster"):
            LogGroupSweepProvider().create(props)


@pytest.mark.parametrize("fabric", [None, "efa"])
def test_nodes_launch_into_their_reservations_placement_group(fabric):
    capacity = {"reservation": "cr-0123456789abcdef0", "placementGroup": "close"}
    keys = {"instanceType": "p5.48xlarge", "zone": "us-west-2a", "capacity": capacity, "fabric": fabric}
    assert pool_alone(**keys).one("LaunchTemplate")["inputs"]["placement"] == {"groupName": "close"}
    node_class = pool_alone(**keys, provisioner="karpenter").one("EC2NodeClass")
    assert node_class["inputs"]["spec"]["placementGroupSelector"] == {"name": "close"}


@pytest.mark.parametrize(
    ("target", "keys", "isolated"),
    [
        ({}, {}, True),
        ({}, {"image": "1.35.6-20260714"}, False),
        ({}, {"instanceType": "m7i.large"}, False),
        ({"version": "1.35"}, {}, False),
        ({"gpu_isolation": False}, {}, False),
    ],
)
def test_gpu_nodes_are_isolated_at_boot_where_that_replaces_no_running_node(target, keys, isolated):
    resources = pool_alone(replace(TARGET, **{"version": "1.36"} | target), **{"instanceType": "g6.xlarge"} | keys)
    script = b64decode(resources.one("LaunchTemplate")["inputs"]["userData"]).decode()
    assert ("envvar-when-unprivileged=false" in script) is isolated
