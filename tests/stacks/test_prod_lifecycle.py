"""One life of the prod stack on the real engine, in which nothing may be lost. Each test reads one stage."""

import signal
from contextlib import suppress
from types import SimpleNamespace

import psutil
import pytest

from gpuyard.policies import pack_folder
from support.lifecycle import audit, aws, changes, kind, machines, node_groups, objects, watched
from support.rendering import rendered
from support.sandbox_fixtures import kubectl, project, start_sandbox
from support.stacks import ROOT

pytestmark = pytest.mark.full

PROGRAM = (ROOT / "__main__.py").read_text()
A_NEWER_GPUYARD = """
from gpuyard.spec.sites.eks.versions import DEFAULT_VERSION, EKS

EKS[DEFAULT_VERSION] = EKS[DEFAULT_VERSION]._replace(node_release=f"{DEFAULT_VERSION}.99-20990101")
"""
REFUSED = {
    "prod": lambda cluster: cluster["eks"].update(iam={"path": "/other/"}),
    "prod-datasets": lambda cluster: cluster["storage"]["datasets"].update(zone="us-west-2b"),
    "prod-team-product": lambda cluster: cluster["teams"].pop("product"),
}


class Killed(Exception):
    """Raised by a watcher, it ends Pulumi and its plugins with SIGKILL."""


def interrupted_among_the_nodes(stack):
    sent = []

    def press_ctrl_c(update):
        if not sent and any(kind(step) == "NodeGroup" for step in update.steps):
            sent.append(engine())
            sent[0].send_signal(signal.SIGINT)

    return watched(stack, press_ctrl_c, "up")


def engine():
    for process in psutil.Process().children():
        with suppress(psutil.Error):
            if "--event-log" in process.cmdline():
                return process
    raise AssertionError("Pulumi has ended")


def signal_plugins(number):
    for process in engine().children(recursive=True):
        with suppress(psutil.Error):
            process.send_signal(number)


def killed_during_validation(stack):
    """Kills `pulumi up` during validation, and returns the Jobs that it left."""
    before = {
        (kind(SimpleNamespace(**each)), each["name"]) for each in rendered("prod") if each["type"][:8] != "gpuyard:"
    }
    before = {each for each in before if each[0] != "Validation"}

    def kill(update):
        done = {(kind(step), step.name) for step in update.steps if step.done}
        if before <= done and objects(stack, "jobs"):
            signal_plugins(signal.SIGSTOP)  # or the round could end, and delete its Jobs, before the kill
            if objects(stack, "jobs"):
                raise Killed
            signal_plugins(signal.SIGCONT)

    with pytest.raises(Killed):
        watched(stack, kill, "up", checkpoints=True)
    stack.pulumi("cancel", "--yes")  # frees the stack's lock
    return objects(stack, "jobs")


def change_all_but_the_machines(config):
    cluster = config["gpuyard:cluster"]
    cluster["tags"] = {"cost-center": "research", "owner": "ml"}
    cluster["eks"].update(apiAccess=["192.0.2.0/24"], admins=["arn:aws:iam::123456789012:role/other-admin"])
    config.update({"aws:accessKey": "sandbox", "aws:secretKey": "rotated"})


def change_two_pools(cluster):
    cluster["pools"]["serve"]["disk"] = "300Gi"
    cluster["pools"]["preprocess"]["nodes"] = {"min": 0, "max": 12}


def destroyed_while_karpenter_takes_its_time(stack):
    """Karpenter holds a finalizer on a node class until its instances are gone. Returns what is there meanwhile."""
    meanwhile = {}

    def set_finalizers(names):
        patch = f'{{"metadata": {{"finalizers": {names}}}}}'
        kubectl(stack.sandbox.layout, "patch", "ec2nodeclass", "experiments", "--type=merge", "--patch", patch)

    def release_when_the_engine_waits(update):
        if not meanwhile and [kind(step) for step in update.steps if not step.done] == ["EC2NodeClass"]:
            meanwhile.update(
                gone={(kind(step), step.name) for step in update.steps if step.done},
                pools=set(node_groups(stack, "prod")),
                identities=aws(stack, "eks").list_pod_identity_associations(clusterName="prod")["associations"],
                nat=[each["State"] for each in aws(stack, "ec2").describe_nat_gateways()["NatGateways"]],
            )
            set_finalizers("[]")

    set_finalizers('["karpenter.k8s.aws/termination"]')
    update = watched(stack, release_when_the_engine_waits, "destroy")
    assert update.ok, update.output
    return meanwhile


def tagged(resource, key):
    return {"TagSpecifications": [{"ResourceType": resource, "Tags": [{"Key": key, "Value": "prod"}]}]}


@pytest.fixture(scope="module")
def life():
    life = SimpleNamespace()
    with start_sandbox() as sandbox:
        stack = project(sandbox, "Pulumi.prod.yaml", program=PROGRAM)
        ec2, eks = aws(stack, "ec2"), aws(stack, "eks")
        stack.up("--policy-pack", str(pack_folder()))
        life.report, life.machines = stack.outputs()["validation"], machines(stack, "prod")

        life.refused, as_it_was = {}, stack.file.read_text()
        for name, change in REFUSED.items():
            stack.edit(change)
            life.refused[name] = stack.preview(check=False)
            stack.file.write_text(as_it_was)

        scaled = {"clusterName": "prod", "nodegroupName": life.machines["preprocess"][0]}
        eks.update_nodegroup_config(**scaled, scalingConfig={"desiredSize": 3})
        stack.write_program(A_NEWER_GPUYARD + PROGRAM)
        stack.edit_config(change_all_but_the_machines)
        life.retagged, life.machines_retagged = stack.up("--refresh"), machines(stack, "prod")
        life.cluster = eks.describe_cluster(name="prod")["cluster"]

        stack.edit(change_two_pools)
        stack.edit(lambda cluster: cluster.update(protect=False))
        life.repooled, life.machines_repooled = stack.up(), machines(stack, "prod")
        life.sizes = node_groups(stack, "prod")["preprocess"]["scalingConfig"]

        subnet = life.cluster["resourcesVpcConfig"]["subnetIds"][0]
        ec2.create_network_interface(SubnetId=subnet, **tagged("network-interface", "cluster.k8s.amazonaws.com/name"))
        aws(stack, "s3").put_object(Bucket=stack.outputs()["stores"]["models"]["bucket"], Key="a", Body=b"")
        life.audit_while_it_runs = audit(stack)
        life.meanwhile = destroyed_while_karpenter_takes_its_time(stack)
        life.audit_at_last = audit(stack)
        request = {
            "ImageId": "ami-12345678",
            "MinCount": 1,
            "MaxCount": 1,
            **tagged("instance", "eks:eks-cluster-name"),
        }
        life.stray = ec2.run_instances(**request)["Instances"][0]["InstanceId"]
        life.audit_with_a_stray = audit(stack)
    return life


def assert_whole_and_validated(machines, report):
    assert machines.keys() == {"system", "train", "serve", "notebooks", "preprocess"}
    assert (report["verdict"], report["faultyNodes"]) == ("rehearsed", [])
    passed = [check for check in report["checks"] if check["status"] == "passed" and check["check"] == "matmul"]
    assert {node for check in passed for node in check["nodes"]} == {
        *("train-0", "train-1", "train-2", "train-3", "serve-0", "notebooks-0", "experiments-0")
    }


@pytest.mark.long
def test_an_update_that_was_interrupted_and_then_killed_is_finished_by_the_next():
    with start_sandbox() as sandbox:
        stack = project(sandbox, "Pulumi.prod.yaml", program=PROGRAM)
        interrupted = interrupted_among_the_nodes(stack)
        assert not interrupted.ok and interrupted.counts["create"] > 50
        assert killed_during_validation(stack)
        finished = stack.up("--policy-pack", str(pack_folder()))
        assert objects(stack, "jobs") == []
        assert {(op, what) for op, what, _ in changes(finished)} == {("create", "Validation")}
        assert len([vpc for vpc in aws(stack, "ec2").describe_vpcs()["Vpcs"] if not vpc["IsDefault"]]) == 1
        assert_whole_and_validated(machines(stack, "prod"), stack.outputs()["validation"])


def test_every_gpu_node_was_validated(life):
    assert_whole_and_validated(life.machines, life.report)


@pytest.mark.parametrize("name", REFUSED)
def test_the_preview_refuses_to_replace_or_delete_what_is_protected(life, name):
    preview = life.refused[name]
    assert not preview.ok
    assert any("protect" in error.text and f'::{name}"' in error.text for error in preview.errors), preview.output


def test_new_tags_api_access_admins_and_credentials_replace_nothing(life):
    assert {what for op, what, _ in changes(life.retagged) if op != "update"} == {
        *("AccessEntry", "AccessPolicyAssociation", "Tag")
    }
    assert {op for op, _, _ in changes(life.retagged)} == {"create", "update", "delete"}
    assert life.cluster["tags"]["owner"] == "ml"
    assert life.cluster["resourcesVpcConfig"]["publicAccessCidrs"] == ["192.0.2.0/24"]


def test_neither_they_nor_a_newer_gpuyard_replace_a_node(life):
    assert life.machines_retagged == life.machines


def test_a_pools_new_disk_replaces_its_nodes_alone_and_on_the_same_image(life):
    group, release, _ = life.machines["serve"]
    assert life.machines_repooled == life.machines | {"serve": (group, release, "3")}
    # The agent's ConfigMap is immutable, and holds the pools' sizes.
    assert {name for op, _, name in changes(life.repooled) if op != "update"} == {"prod-service-gpuyard-agent.code"}
    in_aws = {step.name for step in life.repooled.changes if step.type.startswith("aws:")}
    assert in_aws == {"prod-serve", "prod-models"}  # unprotected, the bucket may be emptied


def test_the_autoscalers_size_survives_a_refresh_and_new_bounds(life):
    assert life.sizes == {"minSize": 0, "desiredSize": 3, "maxSize": 12}


def test_karpenters_nodes_go_while_its_controller_role_and_network_are_there(life):
    assert ("NodePool", "prod-experiments") in life.meanwhile["gone"]
    assert [each for each in life.meanwhile["gone"] if each[1].startswith("prod-karpenter")] == []
    assert "system" in life.meanwhile["pools"] and life.meanwhile["nat"] == 3 * ["available"]
    assert "karpenter" in [each["serviceAccount"] for each in life.meanwhile["identities"]]


def test_the_audit_finds_a_running_cluster_nothing_after_destroy_and_a_stray_instance(life):
    code, found = life.audit_while_it_runs
    assert code == 1 and {"prod", "nat", "fs", "eni"} <= {each.partition("-")[0] for each in found}
    assert life.audit_at_last == (0, {})
    code, found = life.audit_with_a_stray
    assert code == 1 and life.stray in found
