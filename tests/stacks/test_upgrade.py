"""Stacks that the release of format 1 deployed, updated by the present code on the official Kubernetes provider."""

import subprocess

import pytest
import yaml

from gpuyard.cli.stack import load_cluster
from gpuyard.operations.rehearsal.sandbox import sandbox_for
from support.lifecycle import aws, changes, machines, objects
from support.sandbox_fixtures import ROOT, project
from support.stacks import STACKS, edited, stack_file

pytestmark = pytest.mark.upstream

FORMAT_1 = "64c7736"
ITS_KUBERNETES = "1.34"
# Replacing one of these loses nothing, and disturbs no pod of a team.
REPLACEABLE = {"ConfigMap"}


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """A folder for PYTHONPATH, whose `gpuyard` holds that release's packages, program and stack files."""
    folder = tmp_path_factory.mktemp("released")
    paths = ["spec", "policies", "validation", "components", "stacks", "__main__.py"]
    paths += [f"Pulumi.{name}.yaml" for name in STACKS]
    archive = subprocess.check_output(["git", "archive", "--prefix=gpuyard/", FORMAT_1, *paths], cwd=ROOT)
    subprocess.run(["tar", "--extract", "--directory", folder], input=archive, check=True)
    # So that one of the two EKS stacks names no version, from its first update on.
    dev = folder / "gpuyard/Pulumi.dev.yaml"
    dev.write_text(yaml.safe_dump(edited(yaml.safe_load(dev.read_text()), {"eks.version": None})))
    return folder


def deployed_by(released, sandbox, file):
    stack = project(sandbox, file, program=(released / "gpuyard/__main__.py").read_text())
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(released))
        stack.up()
    return stack


def identities(stack, kinds):
    return {each["metadata"]["uid"] for each in objects(stack, kinds)}


@pytest.mark.parametrize("name", STACKS)
def test_with_its_file_unchanged_a_stack_keeps_its_cluster_nodes_and_data_and_can_be_destroyed(released, name):
    file = released / f"gpuyard/Pulumi.{name}.yaml"
    cluster = load_cluster(file)
    with sandbox_for(cluster, upstream=True) as sandbox:
        stack = deployed_by(released, sandbox, file)
        kinds = "namespaces,persistentvolumes,persistentvolumeclaims"
        kept, groups = identities(stack, kinds), cluster.spec.eks and machines(stack, cluster.name)

        stack.preview()
        update = changes(stack.up())
        assert update, "the present code did not run"
        assert {each for each in update if each[0] not in ("create", "update") and each[1] not in REPLACEABLE} == set()
        assert kept <= identities(stack, kinds)
        if cluster.spec.eks:
            assert machines(stack, cluster.name) == groups
            assert aws(stack, "eks").describe_cluster(name=cluster.name)["cluster"]["version"] == ITS_KUBERNETES
        assert stack.up().changes == []

        if cluster.spec.protect:
            stack.edit(lambda cluster: cluster.update(protect=False))
            stack.up()
        stack.destroy()
        assert stack.resources() == []


@pytest.mark.long
def test_policies_are_split_and_a_job_is_replaced_only_when_its_declaration_changes(released, tmp_path):
    job = {"pool": "dgx", "nodes": {"min": 1, "max": 2}, "image": "docker.io/library/busybox:1.37", "command": "train"}
    workloads = {"train": job, "fixed": job | {"nodes": 1}}
    edits = {"teams.vision.workloads": workloads, "pools.dgx.fabric": None, "validation": False}
    file = stack_file(tmp_path, "onprem", edits | {"monitoring": False})
    with sandbox_for(load_cluster(file), upstream=True) as sandbox:
        stack = deployed_by(released, sandbox, file)
        before = identities(stack, "jobs")
        assert ["successPolicy" in each["spec"] for each in objects(stack, "jobs")] == [False, False]

        stack.up()
        assert {len(each["spec"]["policyTypes"]) for each in objects(stack, "networkpolicies")} == {1}
        assert identities(stack, "jobs") == before

        stack.edit(lambda cluster: cluster["teams"]["vision"]["workloads"]["train"].update(command="train again"))
        stack.up()
        (after,) = (each for each in objects(stack, "jobs") if each["metadata"]["uid"] not in before)
        assert after["spec"]["successPolicy"] == {"rules": [{"succeededIndexes": "0"}]}
        assert after["spec"]["template"]["spec"]["containers"][0]["envFrom"]
        assert stack.up().changes == []
