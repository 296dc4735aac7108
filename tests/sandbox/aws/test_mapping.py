"""Pulumi's names, joined with the real Terraform provider's schema."""

import pytest

from gpuyard.sandbox import programs
from gpuyard.sandbox.aws import bridge
from gpuyard.sandbox.aws.plugins import Plugins
from gpuyard.sandbox.aws.shapes import to_pulumi, to_terraform
from gpuyard.sandbox.engine_values import UNKNOWN
from gpuyard.sandbox.layout import Layout, Ports
from gpuyard.sandbox.processes import free_port
from gpuyard.sandbox.provider import ProviderError

NODE_GROUP = "aws:eks/nodeGroup:NodeGroup"
ROLE = "aws:iam/role:Role"


@pytest.fixture(scope="module")
def plugins(tmp_path_factory):
    ports = Ports(**{name: free_port() for name in Ports.model_fields})
    program = programs.terraform_provider_aws()
    started = Plugins(Layout(folder=tmp_path_factory.mktemp("mapping"), ports=ports, terraform_provider_aws=program))
    yield started
    started.stop()


@pytest.mark.sandbox
class TestOnTheRealSchema:
    @pytest.mark.parametrize(
        ("token", "expected"),
        [
            (NODE_GROUP, "aws_eks_node_group"),
            ("aws:ec2/vpc:Vpc", "aws_vpc"),
            ("aws:ec2/tag:Tag", "aws_ec2_tag"),
            ("aws:autoscaling/tag:Tag", "aws_autoscaling_group_tag"),
            ("aws:vpc/securityGroupEgressRule:SecurityGroupEgressRule", "aws_vpc_security_group_egress_rule"),
            ("aws:index/getPartition:getPartition", "aws_partition"),
        ],
    )
    def test_a_token_finds_its_terraform_type(self, plugins, token, expected):
        assert plugins.shape(token)[0] == expected

    @pytest.mark.parametrize("token", ["aws:eks/nodePool:NodePool", "aws:ec2/eksCluster:EksCluster"])
    def test_a_token_that_either_side_lacks_is_refused(self, plugins, token):
        with pytest.raises(ProviderError, match=token):
            plugins.shape(token)

    def test_plurals_and_single_blocks_go_there_and_back(self, plugins):
        shape = plugins.shape(NODE_GROUP)[1]
        inputs = {"taints": [{"key": "a", "effect": "NO_SCHEDULE"}], "scalingConfig": {"maxSize": UNKNOWN}}
        config = to_terraform(shape, inputs)
        assert config["taint"] == [{"key": "a", "value": None, "effect": "NO_SCHEDULE"}]
        assert config["scaling_config"] == [{"desired_size": None, "max_size": UNKNOWN, "min_size": None}]
        assert inputs.items() <= to_pulumi(shape, config).items()

    @pytest.mark.parametrize(
        ("inputs", "message"),
        [
            ({"scalingConfig": {"maximumSize": 1}}, r"scalingConfig.maximumSize maps to nothing .* nearest is maxSize"),
            ({"taint": []}, "taint maps to nothing"),
            ({"scalingConfig": [{}]}, "scalingConfig must be of type object, not list"),
            ({"diskSize": True}, "diskSize must be of type number, not bool"),
        ],
    )
    def test_a_property_that_maps_to_nothing_is_refused(self, plugins, inputs, message):
        with pytest.raises(ProviderError, match=message):
            to_terraform(plugins.shape(NODE_GROUP)[1], inputs)

    def test_a_generated_name_must_fit_its_limit(self, plugins):
        assert len(bridge.with_defaults(*plugins.shape(ROLE), "r" * 56, {}, {}, b"seed")["name"]) == 64
        with pytest.raises(ProviderError, match="more than 64"):
            bridge.with_defaults(*plugins.shape(ROLE), "r" * 57, {}, {}, b"seed")

    def test_only_a_name_that_the_program_chose_is_deleted_before_it_is_replaced(self, plugins):
        kind = plugins.shape(ROLE)
        generated, chosen, prefixed = (
            bridge.with_defaults(*kind, "role", news, {}, b"seed") for news in ({}, {"name": "a"}, {"namePrefix": "a"})
        )
        assert "name" not in prefixed
        assert [bridge.deletes_before_replacing(*kind, inputs) for inputs in (generated, chosen)] == [False, True]


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("size.desired", {"size": {"desired": 5, "max": 2}, "tags": {"a.b": "new"}, "rules": [{"port": 1}]}),
        ('tags["a.b"]', {"size": {"desired": 1, "max": 2}, "tags": {}, "rules": [{"port": 1}]}),
        ("rules[*].port", {"size": {"desired": 1, "max": 2}, "tags": {"a.b": "new"}, "rules": [{"port": 9}]}),
    ],
)
def test_an_ignored_path_takes_the_live_value(path, expected):
    news = {"size": {"desired": 1, "max": 2}, "tags": {"a.b": "new"}, "rules": [{"port": 1}]}
    state = {"size": {"desired": 5, "max": 9}, "tags": {}, "rules": [{"port": 9}]}
    assert bridge.ignoring([path], news, state) == expected
