import json
import subprocess

import pytest

from gpuyard.kube.client import KubeClient
from gpuyard.sandbox import aws
from gpuyard.sandbox.cluster.nodes.node_groups import group_pool
from support.sandbox_fixtures import eventually, start_sandbox

TRUST = {
    "Effect": "Allow",
    "Action": "sts:AssumeRole",
    "Principal": {"Service": ["eks.amazonaws.com", "ec2.amazonaws.com"]},
}
EFA = {"NetworkInterfaces": [{"InterfaceType": "efa-only", "NetworkCardIndex": 0}]}
AUTOSCALED = {"k8s.io/cluster-autoscaler/node-template/resources/nvidia.com/gpu": "1"}


@pytest.mark.parametrize(
    ("kind", "template", "desired", "most", "more", "count"),
    [
        ("g6.8xlarge", {}, 0, 4, {}, 1),
        ("g6.8xlarge", EFA, 0, 4, {}, 2),
        ("g6.8xlarge", EFA, 0, 1, {}, 1),
        ("g6.8xlarge", EFA, 1, 4, {}, 1),
        ("c5n.9xlarge", EFA, 0, 4, {}, 0),
        ("p5.4xlarge", {}, 0, 4, {"capacityType": "CAPACITY_BLOCK", "tags": AUTOSCALED}, 1),
        ("p5.4xlarge", {}, 0, 4, {"capacityType": "CAPACITY_BLOCK"}, 0),
    ],
)
def test_an_empty_group_gets_a_node_for_its_gpus_and_another_for_its_fabric(kind, template, desired, most, more, count):
    group = {"nodegroupName": "g", "amiType": "AL2023_x86_64_NVIDIA", "instanceTypes": [kind], **more}
    group["scalingConfig"] = {"desiredSize": desired, "maxSize": most}
    assert len(group_pool(group, template, "us-west-2", ["us-west-2a"]).hosts) == count


@pytest.mark.sandbox
def test_nodes_follow_their_group_as_it_is_created_changed_and_deleted():
    with start_sandbox() as sandbox:
        ec2, eks, iam = (aws.client(sandbox.layout, service, "us-west-2") for service in ("ec2", "eks", "iam"))
        api = KubeClient.local(sandbox.layout.admin_kubeconfig)

        def nodes():
            items = api.request("GET", "/api/v1/nodes")["items"]
            return {node["metadata"]["name"]: [t["key"] for t in node["spec"].get("taints", [])] for node in items}

        subnets = {subnet["AvailabilityZone"]: subnet["SubnetId"] for subnet in ec2.describe_subnets()["Subnets"]}
        zones = [subnets["us-west-2a"], subnets["us-west-2b"]]
        policy = json.dumps({"Version": "2012-10-17", "Statement": [TRUST]})
        role = iam.create_role(RoleName="any", AssumeRolePolicyDocument=policy)["Role"]["Arn"]
        eks.create_cluster(name="c", roleArn=role, resourcesVpcConfig={"subnetIds": zones})
        template = ec2.create_launch_template(
            LaunchTemplateName="train", LaunchTemplateData={"InstanceType": "g6.xlarge"}
        )
        group, taint = {"clusterName": "c", "nodegroupName": "g"}, {"key": "first", "effect": "NO_SCHEDULE"}
        eks.create_nodegroup(
            **group,
            nodeRole=role,
            subnets=zones,
            amiType="AL2023_x86_64_NVIDIA",
            launchTemplate={"id": template["LaunchTemplate"]["LaunchTemplateId"], "version": "1"},
            scalingConfig={"minSize": 0, "desiredSize": 2, "maxSize": 2},
            labels={"gpuyard.io/pool": "train", "old": "label"},
            taints=[taint],
        )
        eventually(lambda: nodes() == {"train-0": ["first"], "train-1": ["first"]})
        second = api.find("/api/v1/nodes/train-1")
        assert second["metadata"]["labels"]["topology.kubernetes.io/zone"] == "us-west-2b"
        assert second["status"]["allocatable"]["cpu"] == "3920m"  # as EKS shows for 4 vCPUs

        taints = [{"key": key, "effect": "NoSchedule"} for key in ("theirs", "first")]
        api.merge("/api/v1/nodes/train-0", {"spec": {"taints": taints}})
        eks.update_nodegroup_config(
            **group,
            scalingConfig={"desiredSize": 1},
            labels={"removeLabels": ["old"]},
            taints={"removeTaints": [taint], "addOrUpdateTaints": [taint | {"key": "second"}]},
        )
        eventually(lambda: nodes() == {"train-0": ["theirs", "second"]})
        assert "old" not in api.find("/api/v1/nodes/train-0")["metadata"]["labels"]

        # Validation gets a token and looks at once, so this does not wait either.
        get_token = [sandbox.layout.folder / "bin" / "aws", "eks", "get-token", "--cluster-name", "c"]
        for desired, expected in [(2, {"train-0", "train-1"}), (0, {"train-0"})] * 3:
            eks.update_nodegroup_config(**group, scalingConfig={"desiredSize": desired})
            subprocess.run(get_token, check=True, stdout=subprocess.DEVNULL)
            assert nodes().keys() == expected

        eks.delete_nodegroup(**group)
        eventually(lambda: not nodes())
