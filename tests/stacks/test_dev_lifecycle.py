"""The dev stack from creation to destruction, on the real engine. The fixture runs it; each test reads one stage."""

import json
from types import SimpleNamespace

import pytest

from gpuyard.policies import pack_folder
from gpuyard.sandbox.aws import DEPLOYER_ROLE, client
from support.rendering import rendered
from support.sandbox_fixtures import kubectl, project, start_sandbox
from support.stacks import ROOT

pytestmark = pytest.mark.sandbox

PROGRAM = (ROOT / "__main__.py").read_text()
# The preflight rules refuse such an override in the stack file, so the program is made to send it.
FORGETS_A_TOLERATION = """
import pulumi

def forget(args):
    if args.type_.endswith(":Release") and args.props["name"] == "gpu-operator":
        daemonsets = args.props["values"]["daemonsets"]
        daemonsets["tolerations"] = [each for each in daemonsets["tolerations"] if each["key"] != "team"]
        return pulumi.ResourceTransformationResult(args.props, args.opts)

pulumi.runtime.register_stack_transformation(forget)
"""


def objects(layout, kinds):
    return json.loads(kubectl(layout, "get", kinds, "--all-namespaces", "--output=json").stdout)["items"]


def devices(layout):
    allocatable = {node["metadata"]["name"]: node["status"]["allocatable"] for node in objects(layout, "nodes")}
    return {
        name: {resource: int(count) for resource, count in resources.items() if "/" in resource and count != "0"}
        for name, resources in allocatable.items()
    }


def in_aws(layout):
    ec2, iam, eks, efs = (client(layout, service, "us-west-2") for service in ("ec2", "iam", "eks", "efs"))
    return {
        "vpcs": [vpc["VpcId"] for vpc in ec2.describe_vpcs()["Vpcs"] if not vpc["IsDefault"]],
        "addresses": ec2.describe_addresses()["Addresses"],
        "nat": [each for each in ec2.describe_nat_gateways()["NatGateways"] if each["State"] != "deleted"],
        "templates": ec2.describe_launch_templates()["LaunchTemplates"],
        "placement": ec2.describe_placement_groups()["PlacementGroups"],
        "roles": [role["RoleName"] for role in iam.list_roles()["Roles"] if role["RoleName"] != DEPLOYER_ROLE],
        "logs": client(layout, "logs", "us-west-2").describe_log_groups()["logGroups"],
        "clusters": eks.list_clusters()["clusters"],
        "efs": efs.describe_file_systems()["FileSystems"],
    }


def in_kubernetes(layout):
    kinds = "namespaces,pv,storageclasses,priorityclasses,clusterroles,clusterrolebindings,validatingadmissionpolicies"
    found = objects(layout, f"{kinds},validatingadmissionpolicybindings,secrets,jobs")
    for crd in objects(layout, "crds"):
        if crd["spec"]["group"] == "kueue.x-k8s.io":
            found += objects(layout, crd["metadata"]["name"])
    names = {(each["kind"], each["metadata"]["name"]) for each in found}
    return {(kind, name) for kind, name in names if not name.startswith("system:")}


@pytest.fixture(scope="module")
def life():
    life = SimpleNamespace()
    with start_sandbox() as sandbox:
        layout = sandbox.layout
        stack = project(sandbox, "Pulumi.dev.yaml", program=PROGRAM)
        life.kubernetes_at_first = in_kubernetes(layout)
        life.preview = stack.preview()
        life.aws_after_preview = in_aws(layout)

        life.up = stack.up("--policy-pack", str(pack_folder()))
        life.outputs, life.state = stack.outputs(), stack.resources()
        life.devices, life.aws, life.jobs = devices(layout), in_aws(layout), objects(layout, "jobs")
        life.second_up = stack.up()
        stack.refresh()
        life.up_after_refresh = stack.up()

        stack.edit(lambda cluster: cluster["teams"].update(interns={"quota": {"notebooks": 0}}))
        life.new_team = stack.up()

        stack.edit(lambda cluster: cluster["pools"]["serve"].update(taints=["team=a:NoExecute"]))
        stack.write_program(FORGETS_A_TOLERATION + PROGRAM)
        life.without_toleration, life.devices_without_toleration = stack.up(check=False), devices(layout)
        stack.write_program(PROGRAM)
        life.mended, life.devices_when_mended = stack.up(), devices(layout)

        stack.destroy()
        life.aws_at_last, life.kubernetes_at_last = in_aws(layout), in_kubernetes(layout)
    return life


def made(update):
    """URNs without stack and project, of all but the stack and the default providers."""
    urns = {step.urn.split("::", 2)[2] for step in update.changes if not step.name.startswith("default")}
    return {urn for urn in urns if not urn.startswith("pulumi:pulumi:Stack")}


def test_a_first_preview_lists_every_resource_and_creates_none(life):
    assert made(life.preview) == made(life.up) == {each["id"].split("::", 2)[2] for each in rendered("dev")}
    assert not any(life.aws_after_preview.values())


def test_the_first_up_only_creates(life):
    assert set(life.up.counts) == {"create"}
    assert all(life.aws.values())


def test_nodes_advertise_whole_gpus_shares_slices_and_efa(life):
    assert {name: found for name, found in life.devices.items() if found} == {
        "train-0": {"nvidia.com/gpu": 1, "vpc.amazonaws.com/efa": 1},
        "train-1": {"nvidia.com/gpu": 1, "vpc.amazonaws.com/efa": 1},
        "notebooks-0": {"nvidia.com/gpu.shared": 4},
        "serve-0": {"nvidia.com/mig-1g.10gb": 7},
    }


def test_validation_ran_on_every_gpu_node_and_across_the_train_nodes_and_left_no_job(life):
    report = life.outputs["validation"]
    assert (report["verdict"], report["simulated"], report["faultyNodes"]) == ("rehearsed", True, [])
    passed = [check for check in report["checks"] if check["status"] == "passed"]
    multiplied = {node for check in passed if "matmul" in check["check"] for node in check["nodes"]}
    assert multiplied == {"train-0", "train-1", "notebooks-0", "serve-0"}
    assert ["train-0", "train-1"] in [check["nodes"] for check in passed if "all-reduce" in check["check"]]
    assert life.jobs == []


def test_a_second_up_changes_nothing_even_after_a_refresh(life):
    assert life.second_up.changes == life.up_after_refresh.changes == []


def test_adding_a_team_touches_only_its_own_resources_and_its_pools_cohorts(life):
    ours = [step for step in life.new_team.changes if "interns" in step.name]
    others = [step for step in life.new_team.changes if step not in ours]
    assert {step.op for step in ours} == {"create"}
    assert [step for step in others if not (step.type.endswith(":Cohort") and "notebooks" in step.name)] == []


def test_without_the_operators_toleration_a_pool_advertises_no_gpu_and_up_fails_naming_it(life):
    assert life.devices_without_toleration == life.devices | {"serve-0": {}}
    assert not life.without_toleration.ok
    assert any("serve-0" in error.text for error in life.without_toleration.errors)
    assert not any("train-0" in error.text for error in life.without_toleration.errors)


def test_once_the_cause_is_mended_a_plain_up_validates_the_pool_again(life):
    assert life.devices_when_mended == life.devices
    assert any("serve" in step.name and step.type.startswith("pulumi-python:") for step in life.mended.changes)


def test_destroy_leaves_nothing_in_aws_or_kubernetes(life):
    assert {kind: left for kind, left in life.aws_at_last.items() if left} == {}
    assert life.kubernetes_at_last - life.kubernetes_at_first == set()
