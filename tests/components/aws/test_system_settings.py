"""The system pool's size, zones and labels, EKS add-ons' values, scratch Lustre, and a custom service's policies."""

import json

import pytest

from gpuyard.spec.sites.eks.charges import list_charges
from gpuyard.spec.sites.eks.system_pods import system_pods
from support.rendering import rendered
from support.reviewing import found
from support.stacks import cluster

POLICY = "arn:aws:iam::123456789012:policy/balancers"
SCRATCH = {"kind": "lustre", "deployment": "Scratch", "size": "2400Gi", "zone": "us-west-2a"}
CUSTOM = {"repository": "https://charts.example", "version": "1.0.0", "awsPolicies": POLICY}
EDITS = {
    **{f"pools.{pool}.nodes": 2 for pool in ("train", "notebooks", "serve")},
    "eks.vpcEndpoints": True,
    "eks.system": {"nodes": {"min": 2, "max": 5}, "zone": "us-west-2b", "labels": {"example.com/tier": "base"}},
    "eks.addons": {
        "coredns": {"values": {"replicaCount": 6}},
        "vpc-cni": {"values": {"env": {"WARM_IP_TARGET": 2, "AWS_VPC_K8S_CNI_EXTERNALSNAT": True}}},
        "kube-proxy": "v1.34.1-eksbuild.2",
    },
    "storage.fast": SCRATCH,
    "services.custom.balancer": CUSTOM,
}


def test_a_system_pool_that_scales_brings_the_autoscaler_and_keeps_to_its_zone():
    resources = rendered("dev", EDITS)
    group = resources.one("NodeGroup", "system")["inputs"]
    assert group["scalingConfig"] == {"minSize": 2, "desiredSize": 2, "maxSize": 5}
    assert group["subnetIds"] == ["${dev-us-west-2b-private.id}"]
    assert group["labels"]["example.com/tier"] == "base"
    assert resources.release("cluster-autoscaler") and resources.one("VpcEndpoint", "autoscaling")
    assert resources.one("Tag", "scaledownutilizationthreshold")["inputs"]["tag"]["value"] == "0.5"


def test_addon_values_are_merged_over_gpuyards_and_a_version_alone_still_pins():
    addons = {each["inputs"]["addonName"]: each["inputs"] for each in rendered("dev", EDITS).of("Addon")}
    dns, cni = (json.loads(addons[name]["configurationValues"]) for name in ("coredns", "vpc-cni"))
    assert dns == {"replicaCount": 6, "nodeSelector": {"gpuyard.io/pool": "system"}}
    assert cni["enableNetworkPolicy"] == "true"
    wanted = {"WARM_IP_TARGET": "2", "MINIMUM_IP_TARGET": "16", "AWS_VPC_K8S_CNI_EXTERNALSNAT": "true"}
    assert wanted.items() <= cni["env"].items()
    assert addons["kube-proxy"]["addonVersion"] == "v1.34.1-eksbuild.2"
    assert [each.copies for each in system_pods(cluster("dev", EDITS))["coredns"]] == [6]


def test_scratch_lustre_has_no_tier_and_its_own_price():
    files = rendered("dev", EDITS).one("LustreFileSystem")["inputs"]
    assert files["deploymentType"] == "SCRATCH_2" and "perUnitStorageThroughput" not in files
    resolved = cluster("dev", EDITS)
    (charge,) = (each for each in list_charges(resolved, resolved.spec.eks) if "Lustre" in each.what)
    assert "not replicated" in charge.what and charge.peak == pytest.approx(2400 * 0.14 / 730)


def test_a_custom_service_gets_its_policies_before_its_chart():
    resources = rendered("dev", EDITS)
    assert resources.one("RolePolicyAttachment", "service-balancer")["inputs"]["policyArn"] == POLICY
    assert resources.depends(resources.release("balancer"), resources.one("PodIdentityAssociation", "balancer"))
    assert [path for _, path in found("onprem", {"services.custom.b": CUSTOM})] == ["services.custom.b.awsPolicies"]


@pytest.mark.parametrize(
    ("rule", "path", "value"),
    [
        ("nodes", "eks.system.nodes", 1),
        ("nodes", "eks.system.nodes", {"min": 4, "max": 3}),
        ("zones", "eks.system.zone", ["us-west-2a", "us-west-2d"]),
        ("reserved-label", "eks.system.labels.nodeless", ""),
        ("addon-version", "eks.addons.coredns", "latest"),
        ("addon-values", "eks.addons.coredns.values.replicas", 3),
        ("addon-values", "eks.addons.vpc-cni.values.enableNetworkPolicy", False),
        ("lustre", "storage.fast.throughput", 250),
        ("lustre", "storage.fast.backup", True),
        ("lustre", "storage.fast.kmsKey", "arn:aws:kms:us-west-2:123456789012:key/1234"),
    ],
)
def test_a_mistake_is_one_error_at_its_key(rule, path, value):
    assert found("dev", {"storage.fast": dict(SCRATCH), path: value}) == [(rule, path)]


def test_values_for_an_addon_that_is_not_installed_are_a_warning():
    path = "eks.addons.aws-mountpoint-s3-csi-driver.values"
    assert ("no-effect", path) in found("dev", {path: {"node": {}}}, "warning")
