import pulumi
import pulumi_aws as aws
import pytest

from gpuyard.components.kubernetes import declare, manifest
from gpuyard.operations.render import render


def program():
    group = pulumi.ComponentResource("example:index:Group", "group")
    options = pulumi.ResourceOptions(parent=group, protect=True, ignore_changes=["version"])
    cluster = aws.eks.Cluster("cluster", role_arn="arn", vpc_config={"subnet_ids": ["a"]}, opts=options)
    data = {"id": cluster.id, "ca": cluster.certificate_authority.data, "key": pulumi.Output.secret("hunter2")}
    declare("settings", manifest("v1", "ConfigMap", "settings", "default", data=data), pulumi.ResourceOptions())


def test_resources_come_with_their_urns_parents_and_options():
    cluster, group, config_map = render(program, stack_name="dev")
    assert cluster["id"] == "urn:pulumi:dev::gpuyard::example:index:Group$aws:eks/cluster:Cluster::cluster"
    assert (cluster["parent"], cluster["protect"], cluster["ignoreChanges"]) == (group["id"], True, ["version"])
    assert cluster["inputs"] == {"roleArn": "arn", "vpcConfig": {"subnetIds": ["a"]}}
    assert config_map["dependsOn"] == [cluster["id"]]


def test_later_values_are_named_and_secrets_are_hidden():
    assert render(program)[-1]["inputs"]["data"] == {
        "id": "${cluster.id}",
        "ca": "${cluster.certificateAuthority.data}",
        "key": "[secret]",
    }


def test_two_resources_of_one_name_are_refused_as_the_engine_would():
    with pytest.raises(Exception, match="Two resources are called"):
        render(lambda: (program(), program()))


def test_a_program_that_fails_midway_leaves_nothing_behind_for_the_next():
    def failing():
        pulumi.ComponentResource("test:index:Part", "left").urn.apply(str)
        raise pulumi.RunError("midway")

    with pytest.raises(pulumi.RunError, match="midway"):
        render(failing)
    assert [each["name"] for each in render(lambda: pulumi.ComponentResource("test:index:Part", "next"))] == ["next"]
