"""examples/existing-eks on the real engine, beside an owner whose cluster must end as it began."""

from types import SimpleNamespace

import pytest

from gpuyard.cli.stack import load_cluster
from gpuyard.operations.rehearsal.sandbox import sandbox_for
from gpuyard.policies import pack_folder
from gpuyard.validation.report import collect
from support.existing_eks import EXAMPLE
from support.lifecycle import audit, aws, objects
from support.sandbox_fixtures import eventually, kubectl, project

pytestmark = [pytest.mark.full, pytest.mark.long]

CLUSTER = {"clusterName": "shared"}
DEFAULT = "storageclass.kubernetes.io/is-default-class"
OWNERS_CLASS = f"""
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {{name: gp3, annotations: {{{DEFAULT}: "true"}}}}
provisioner: ebs.csi.aws.com
volumeBindingMode: WaitForFirstConsumer
"""


def named(stack, kind):
    return {each["metadata"]["name"]: each for each in objects(stack, kind)}


def account(stack):
    """All that the owner could miss, in AWS and in the cluster."""
    eks, ec2 = aws(stack, "eks"), aws(stack, "ec2")
    groups, addons = eks.list_nodegroups(**CLUSTER)["nodegroups"], eks.list_addons(**CLUSTER)["addons"]
    return {
        "cluster": eks.describe_cluster(name="shared")["cluster"],
        "groups": {name: eks.describe_nodegroup(**CLUSTER, nodegroupName=name)["nodegroup"] for name in groups},
        "addons": {name: eks.describe_addon(**CLUSTER, addonName=name)["addon"] for name in addons},
        "entries": sorted(eks.list_access_entries(**CLUSTER)["accessEntries"]),
        "identities": eks.list_pod_identity_associations(**CLUSTER)["associations"],
        "subnets": [(each["SubnetId"], each.get("Tags")) for each in ec2.describe_subnets()["Subnets"]],
        "routes": ec2.describe_route_tables()["RouteTables"],
        "securityGroups": ec2.describe_security_groups()["SecurityGroups"],
        "interfaces": [each["NetworkInterfaceId"] for each in ec2.describe_network_interfaces()["NetworkInterfaces"]],
        "roles": sorted(each["Arn"] for each in aws(stack, "iam").list_roles()["Roles"]),
        "classes": {name: each["metadata"].get("annotations", {}) for name, each in named(stack, "sc").items()},
        "nodes": {name: each["spec"].get("taints", []) for name, each in named(stack, "nodes").items()},
    }


def spare_interface(stack):
    """A detached interface of the owner's VPC CNI, such as gpuyard sweeps in a cluster of its own."""
    network = aws(stack, "eks").describe_cluster(name="shared")["cluster"]["resourcesVpcConfig"]
    tags = [{"Key": "cluster.k8s.amazonaws.com/name", "Value": "shared"}]
    aws(stack, "ec2").create_network_interface(
        SubnetId=network["subnetIds"][0],
        Groups=[network["clusterSecurityGroupId"]],
        TagSpecifications=[{"ResourceType": "network-interface", "Tags": tags}],
    )


@pytest.fixture(scope="module")
def life():
    life = SimpleNamespace()
    with sandbox_for(load_cluster(EXAMPLE)) as sandbox:
        stack = project(sandbox, EXAMPLE)
        stack.edit(lambda cluster: cluster.update(protect=False))
        eventually(lambda: {"system-1", "inference-0"} <= named(stack, "nodes").keys())
        eventually(lambda: not any(each["spec"].get("taints") for each in objects(stack, "nodes")))
        kubectl(sandbox.layout, "apply", "--server-side", "--filename=-", input=OWNERS_CLASS)
        spare_interface(stack)
        life.before = account(stack)

        original = stack.file.read_text()
        stack.edit(lambda cluster: cluster["existing"].update(installed=["eks-pod-identity-agent"]))
        life.refusal = stack.preview(check=False)
        stack.file.write_text(original)

        stack.up("--policy-pack", pack_folder())
        life.during, life.nodes = account(stack), named(stack, "nodes")
        life.report, life.audit_during = collect(sandbox.layout.folder / "reports"), audit(stack)
        life.second_up = stack.up("--refresh")
        stack.destroy()
        eventually(lambda: "train-0" not in named(stack, "nodes"))
        life.after, life.audit_after = account(stack), audit(stack)
    return life


def test_the_preview_refuses_to_install_what_the_owner_has(life):
    assert not life.refusal.ok
    assert "has the EKS add-on aws-ebs-csi-driver already" in life.refusal.output


def test_the_owners_nodes_and_the_new_ones_are_validated(life):
    assert life.report.verdict == "rehearsed"
    passed = {node for check in life.report.checks if check.status == "passed" for node in check.nodes}
    assert passed >= {"inference-0", "train-0", "train-1"}
    assert life.nodes["train-0"]["status"]["allocatable"]["vpc.amazonaws.com/efa"] == "1"


def test_nothing_of_the_owners_changes_while_the_stack_is_up(life):
    before, during = life.before, life.during
    assert (during["cluster"], during["routes"]) == (before["cluster"], before["routes"])
    for part in ("groups", "addons", "classes"):
        assert {name: during[part][name] for name in before[part]} == before[part]
        assert len(during[part]) > len(before[part])
    assert [name for name, annotations in during["classes"].items() if DEFAULT in annotations] == ["gp3"]


def test_a_second_update_changes_nothing_even_after_a_refresh(life):
    assert life.second_up.changes == []


def test_destroy_leaves_the_owners_cluster_as_it_was(life):
    assert life.after == life.before


def test_the_audit_counts_only_what_the_stack_added(life):
    code, leftovers = life.audit_during
    assert code == 1 and sum(each.startswith(("fs-", "ml-models")) for each in leftovers) == 3
    assert life.audit_after == (0, {})
