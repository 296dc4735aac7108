"""A running cluster gets more addresses, and keeps its subnets, through the real engine and AWS provider."""

from types import SimpleNamespace

import pytest

from gpuyard.cli.stack import load_cluster
from gpuyard.operations.rehearsal.sandbox import sandbox_for
from support.lifecycle import aws, changes, machines
from support.sandbox_fixtures import project
from support.stacks import stack_file

pytestmark = [pytest.mark.full, pytest.mark.long]

SMALL = {
    "eks.cidr": "10.0.0.0/16",
    "pools": {"cpu": {"instanceType": "r5.4xlarge", "nodes": 1, "queued": False}},
    **dict.fromkeys(("teams", "storage", "operators")),
    **dict.fromkeys(("monitoring", "validation", "protect"), False),
}


@pytest.fixture(scope="module")
def life(tmp_path_factory):
    file = stack_file(tmp_path_factory.mktemp("subnets"), "dev", SMALL)
    with sandbox_for(load_cluster(file)) as sandbox:
        life, stack = SimpleNamespace(), project(sandbox, file)
        stack.up()
        life.before = machines(stack, "dev")
        stack.edit(lambda cluster: cluster["eks"].update(subnets={"us-west-2a": {"private": "10.0.128.0/18"}}))
        life.renumbered = stack.up(check=False)
        extra = {"us-west-2a": {"extra": "100.64.0.0/16"}, "us-west-2b": {"extra": "10.0.128.0/18"}}
        stack.edit(lambda cluster: cluster["eks"].update(subnets=extra))
        life.grown, life.after = stack.up(), machines(stack, "dev")
        stack.destroy()
        life.left = [vpc for vpc in aws(stack, "ec2").describe_vpcs()["Vpcs"] if not vpc["IsDefault"]]
    return life


def test_a_new_range_for_a_subnet_is_refused_even_without_a_preview(life):
    assert not life.renumbered.ok and not changes(life.renumbered)
    assert "is 10.0.0.0/19, and cannot become 10.0.128.0/18" in " ".join(life.renumbered.output.split())


def test_extra_subnets_only_add_resources_and_replace_no_node(life):
    added = {"Subnet", "RouteTableAssociation", "VpcIpv4CidrBlockAssociation"}
    assert {(op, kind) for op, kind, _ in changes(life.grown)} == {("create", kind) for kind in added}
    assert life.after == life.before


def test_destroy_leaves_no_vpc(life):
    assert life.left == []
