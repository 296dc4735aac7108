import dataclasses

import pytest
import yaml

from gpuyard.policies.online import check_online
from support.stacks import cluster

GROUP = "arn:aws:ec2:us-west-2:123456789012:placement-group/close"


def found(stack, rule):
    return [finding for finding in check_online(stack) if finding.rule == rule]


@pytest.fixture
def quotas(aws, monkeypatch):
    """EC2's quotas by code, which moto does not have."""
    from moto.servicequotas.models import ServiceQuotasBackend

    values = {}

    def quota(_, service_code, quota_code):
        return {"QuotaName": f"{service_code} {quota_code}", "Value": values.get(quota_code, 1e6)}

    monkeypatch.setattr(ServiceQuotasBackend, "get_service_quota", quota)
    return values


def reserve(aws, kind="p5.48xlarge", zone="us-west-2a", count=4, **more):
    return aws("ec2").create_capacity_reservation(
        InstanceType=kind, AvailabilityZone=zone, InstanceCount=count, **{"InstancePlatform": "Linux/UNIX"} | more
    )["CapacityReservation"]["CapacityReservationId"]


@pytest.mark.sandbox
class TestAgainstAnAccount:
    def test_a_type_missing_from_the_pools_zone_is_refused_with_the_zones_that_have_it(self, aws):
        # us-east-1e, the region's oldest zone, has no recent instance type.
        pools = {"cpu": {"instanceType": "m5.large", "nodes": 1, "zone": "us-east-1e"}}
        stack = cluster("dev", {"pools": pools, "teams": {}, "eks.zones": ["us-east-1a", "us-east-1e"]})
        [finding, _system] = found(dataclasses.replace(stack, region="us-east-1"), "zone-offering")
        assert (finding.severity, finding.path) == ("error", "pools.cpu.zone")
        assert "us-east-1a" in finding.fix
        assert "us-east-1e" not in finding.fix

    @pytest.mark.parametrize(("limit", "severities"), [(67, ["error"]), (68, ["warning"]), (72, [])])
    def test_pools_of_one_family_share_its_vcpu_quota(self, quotas, limit, severities):
        # Two g6.8xlarge of 32 vCPUs, and one or two g6.xlarge of 4.
        quotas["L-DB2E81BA"] = limit
        findings = found(cluster("dev"), "vcpu-quota")
        assert [finding.severity for finding in findings] == severities
        assert all("L-DB2E81BA --desired-value 72" in finding.fix for finding in findings)

    def test_spot_has_its_own_quota_and_a_reservation_needs_none(self, quotas):
        # The one p4de.24xlarge has 96 vCPUs; the reserved p5 nodes would add 768.
        quotas.update({"L-417A185B": 96, "L-3819A6DF": 0})
        assert [(each.severity, each.path) for each in found(cluster("prod"), "vcpu-quota")] == [
            ("warning", "pools.experiments.nodes")
        ]

    def test_a_lookup_that_fails_is_not_checked_rather_than_passed(self, aws):
        [finding] = found(cluster("dev"), "not-checked")
        assert finding.severity == "warning"
        assert finding.message.startswith("vCPU quotas: not checked")

    def test_an_endpoint_that_is_no_address_is_not_checked(self, aws, monkeypatch):
        monkeypatch.setenv("AWS_ENDPOINT_URL", "no address")
        assert {finding.rule for finding in check_online(cluster("dev"))} == {"not-checked"}

    def test_without_credentials_nothing_is_checked(self, aws, monkeypatch):
        monkeypatch.delenv("AWS_ACCESS_KEY_ID")
        monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
        assert [finding.rule for finding in check_online(cluster("prod"))] == ["not-checked"] * 4

    @pytest.mark.parametrize(
        ("key", "reserved", "messages"),
        [
            ("reservation", {}, []),
            ("reservation", {"kind": "p4d.24xlarge"}, ["is for p4d.24xlarge."]),
            ("reservation", {"zone": "us-west-2b"}, ["is in us-west-2b."]),
            ("reservation", {"count": 3}, ["holds 3 instances, and the pools on it grow to 4."]),
            ("reservation", {"InstancePlatform": "Windows"}, ["is for Windows, and the nodes run Linux/UNIX."]),
            ("reservation", {"Tenancy": "dedicated"}, ["has dedicated tenancy, and the nodes have the default one."]),
            ("reservation", {"PlacementGroupArn": GROUP}, ["takes only instances in the placement group close."]),
            ("block", {}, ["is not a Capacity Block."]),
        ],
    )
    def test_a_reservation_must_match_its_pool(self, aws, key, reserved, messages):
        identifier = reserve(aws, **reserved)
        findings = found(cluster("prod", {"pools.train.capacity": {key: identifier}}), "reservation")
        assert [finding.message.removeprefix(f"{identifier} ") for finding in findings] == messages

    @pytest.mark.parametrize(("more", "fixes"), [({"PlacementGroupArn": GROUP}, []), ({}, ["Remove"])])
    def test_a_placement_group_must_be_the_reservations(self, aws, more, fixes):
        capacity = {"reservation": reserve(aws, **more), "placementGroup": "close"}
        findings = found(cluster("prod", {"pools.train.capacity": capacity}), "reservation")
        assert [finding.fix.split()[0] for finding in findings] == fixes

    @pytest.mark.parametrize(("least", "ours", "severities"), [(4, 0, ["error"]), (2, 0, ["warning"]), (4, 2, [])])
    def test_a_reservation_has_room_beside_the_instances_of_others(self, aws, least, ours, severities):
        from moto.ec2.models import ec2_backends

        from gpuyard.sandbox.aws import ACCOUNT
        from gpuyard.sandbox.aws.cloud.ec2 import RESERVATIONS

        identifier, ec2 = reserve(aws), aws("ec2")
        RESERVATIONS["us-west-2"][identifier]["AvailableInstanceCount"] = 2
        tags = [{"ResourceType": "instance", "Tags": [{"Key": "gpuyard.io/cluster", "Value": identifier}]}]
        for _ in range(ours):
            (made,) = ec2.run_instances(ImageId="ami-12345678", MinCount=1, MaxCount=1, TagSpecifications=tags)[
                "Instances"
            ]
            ec2_backends[ACCOUNT]["us-west-2"].get_instance(made["InstanceId"]).capacity_reservation_id = identifier
        edits = {"pools.train.capacity.reservation": identifier, "pools.train.nodes": {"min": least, "max": 4}}
        findings = found(cluster("prod", edits | {"name": identifier}), "reservation")
        assert [finding.severity for finding in findings] == severities

    def test_the_system_pool_needs_its_type_in_every_zone_and_its_quota(self, quotas):
        quotas["L-1216C47A"] = 7  # two m6i.xlarge have 8 vCPUs
        edits = {"pools": {}, "teams": {}, "eks.zones": ["us-east-1a", "us-east-1e"]}
        findings = check_online(dataclasses.replace(cluster("dev", edits), region="us-east-1"))
        assert [(each.rule, each.severity, each.path) for each in findings] == [
            ("zone-offering", "error", "eks.system.instanceType"),
            ("vcpu-quota", "error", "eks.system.nodes"),
        ]

    def test_the_version_that_runs_is_checked_if_the_file_names_none(self, aws, monkeypatch):
        from gpuyard.sandbox.aws.cloud.eks_state import CLUSTERS, Cluster

        monkeypatch.setenv("GPUYARD_TODAY", "2027-01-01")
        assert found(cluster("dev"), "running-version") == []
        monkeypatch.setitem(CLUSTERS["us-west-2"], "dev", Cluster({"version": "1.34"}))
        [finding] = found(cluster("dev"), "running-version")
        assert "stays at Kubernetes 1.34" in finding.message

    def test_a_reservation_that_is_missing_or_over_is_refused(self, aws):
        [missing] = found(cluster("prod"), "reservation")
        assert "no reservation cr-0123456789abcdef0 in us-west-2" in missing.message
        aws("ec2").cancel_capacity_reservation(CapacityReservationId=(identifier := reserve(aws)))
        [over] = found(cluster("prod", {"pools.train.capacity.reservation": identifier}), "reservation")
        assert over.message == f"{identifier} is cancelled."


@pytest.mark.parametrize(("contexts", "fixes"), [(["lab", "other"], []), (["labs"], ["Did you mean labs?"])])
def test_an_existing_clusters_context_must_be_in_the_kubeconfig(tmp_path, monkeypatch, contexts, fixes):
    for name in contexts:
        document = {"contexts": [{"name": name, "context": {}}], "clusters": [], "users": []}
        (tmp_path / name).write_text(yaml.safe_dump(document))
    monkeypatch.setenv("KUBECONFIG", ":".join(str(tmp_path / name) for name in reversed(contexts)))
    findings = check_online(cluster("onprem", {"existing.context": "lab"}))
    assert [finding.fix.partition(" Use")[0] for finding in findings] == fixes


@pytest.mark.parametrize("text", [None, "", "contexts: null\n", "kind: Config\n", "contexts: [\n", "hello", "- a"])
def test_a_missing_empty_or_broken_kubeconfig_is_a_finding(tmp_path, monkeypatch, text):
    if text is not None:
        (tmp_path / "config").write_text(text)
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "config"))
    [finding] = check_online(cluster("onprem"))
    assert (finding.rule, finding.severity) == ("kube-context", "error")
    assert str(tmp_path / "config") in finding.message
