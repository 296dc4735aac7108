"""Subnets' ranges, whether the pools fit in them, and what extra subnets change."""

import json

import pytest

from support.rendering import rendered
from support.reviewing import found, reviewed

A, B = "eks.subnets.us-west-2a", "eks.subnets.us-west-2b"
# An r5.4xlarge offers 15 vCPUs, and 8 interfaces of 30 addresses. With 20 more pods it takes 43, and 30 on the first.
BIG = {"instanceType": "r5.4xlarge", "nodes": {"max": 200}, "queued": False}
EXTRA = {f"{A}.extra": "100.64.0.0/16", f"{B}.extra": ["100.65.0.0/16", "10.0.128.0/19"]}
NET = {"eks.cidr": "10.0.0.0/16"}


def addresses(edits):
    return [each for each in reviewed("dev", NET | edits).findings if each.rule == "addresses"]


def test_a_peak_that_may_not_fit_is_a_warning_that_names_the_pool_and_can_be_waived():
    (finding,) = addresses({"pools.big": BIG})
    assert finding.severity == "warning"
    assert "(big 8,600, " in finding.message and "10.0.0.0/19 has 8,160" in finding.message
    assert "list 100.64.0.0/16 in eks.subnets.us-west-2a.extra" in finding.fix
    assert addresses({"pools.big": BIG, "waivers.addresses": "It means no limit."}) == []


def test_minimums_that_cannot_fit_are_one_error_that_no_waiver_hides():
    pinned = BIG | {"nodes": 200, "zone": "us-west-2a"}
    assert [each.severity for each in addresses({"pools.big": pinned, "waivers.addresses": "Please."})] == ["error"]


def test_a_minimum_without_a_zone_is_spread_over_the_zones():
    assert [each.severity for each in addresses({"pools.big": BIG | {"nodes": 200}})] == ["warning"]


def test_extra_subnets_hold_further_interfaces_but_not_a_managed_groups_first():
    assert addresses({"pools.big": BIG} | EXTRA) == []
    larger = {"pools.big": BIG | {"nodes": {"max": 400}}} | EXTRA
    (finding,) = addresses(larger)
    assert "big 12,000" in finding.message and "List big in eks.extraSubnetsFor" in finding.fix
    assert addresses(larger | {"eks.extraSubnetsFor": "big"}) == []
    assert addresses({"pools.big": BIG | {"nodes": {"max": 400}, "provisioner": "karpenter"}} | EXTRA) == []


@pytest.mark.parametrize(
    ("path", "value", "words"),
    [
        (f"{A}.private", "10.1.0.0/20", "not within eks.cidr"),
        (f"{A}.private", "10.0.32.0/20", "the default of eks.subnets.us-west-2b.private"),
        (f"{A}.public", "10.0.200.0/29", "no subnet of the size"),
        (f"{A}.extra", "100.64.0.0/10", "no subnet of the size"),
        (f"{A}.extra", "192.168.0.0/16", "cannot be added"),
        (f"{A}.extra", "198.51.100.0/24", "cannot be added"),
        (f"{A}.extra", ["100.64.0.0/16", "100.64.0.0/17"], "overlaps"),
        ("eks.subnets.us-west-2d", {"extra": "100.64.0.0/16"}, "not in us-west-2d"),
        ("eks.extraSubnetsFor", "trian", "no pool trian"),
        ("eks.extraSubnetsFor", "train", "has no extra subnet"),
    ],
)
def test_a_range_that_aws_would_refuse_is_one_error_at_its_key(path, value, words):
    (finding,) = (each for each in reviewed("dev", NET | {path: value}).findings if each.severity == "error")
    assert finding.path == path and words in finding.message


def test_your_own_vpc_takes_no_ranges():
    vpc = {"id": "vpc-00000001", "subnets": {"us-west-2a": "subnet-0000000a", "us-west-2b": "subnet-0000000b"}}
    assert found("dev", {"eks.cidr": None, "eks.vpc": vpc} | EXTRA) == [("own-vpc", "eks.subnets")]


def test_extra_subnets_change_only_karpenters_subnets_and_are_routed_and_admitted():
    pool = BIG | {"provisioner": "karpenter", "zone": "us-west-2a"}
    base = NET | {"pools.big": pool, "eks.vpcEndpoints": True, "eks.proxy.url": "http://proxy.example:3128"}
    before, after = rendered("dev", base), rendered("dev", base | EXTRA)
    changed = [each for each in before if after.by_id[each["id"]]["inputs"] != each["inputs"]]
    assert [each["type"].rpartition(":")[2] for each in changed] == ["EC2NodeClass"]
    assert len(after.one("EC2NodeClass")["inputs"]["spec"]["subnetSelectorTerms"]) == 2

    blocks = [each["inputs"]["cidrBlock"] for each in after.of("VpcIpv4CidrBlockAssociation")]
    assert blocks == ["100.64.0.0/16", "100.65.0.0/16"]
    assert set(blocks) <= {each["inputs"].get("cidrIpv4") for each in after.of("SecurityGroupIngressRule")}
    subnet = after.one("Subnet", "100.64.0.0")
    assert subnet["inputs"]["tags"]["kubernetes.io/role/cni"] == "1"
    assert "2a-private" in after.one("RouteTableAssociation", "100.64.0.0")["inputs"]["routeTableId"]
    (sweep,) = (each for each in after.of("InterfaceSweep") if each["name"] == "dev")
    assert after.depends(sweep, subnet)


def test_a_team_with_the_internet_does_not_get_the_extra_subnets():
    resources = rendered("dev", NET | EXTRA | {"teams.research.egress": {"cidr": "0.0.0.0/0"}})
    assert '"100.64.0.0/10"' in json.dumps(resources.one("NetworkPolicy", "research.gpuyard-egress")["inputs"])


def test_of_the_network_only_a_subnet_with_its_own_range_is_protected_and_each_waits_for_the_gate():
    resources = rendered("dev", NET | {"protect": True, f"{A}.private": "10.0.128.0/18"})
    protected = [each["name"] for each in resources if "aws:Network" in each["id"] and each["protect"]]
    assert protected == ["dev-us-west-2a-private-10.0.128.0/18"]
    assert all(resources.depends(subnet, resources.one("SubnetGate")) for subnet in resources.of("Subnet"))
