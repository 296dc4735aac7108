"""The examples that import gpuyard, through the real engine and under the policy pack."""

import json
import shutil

import pytest

from gpuyard.kube.client import KubeClient
from gpuyard.operations.rehearsal.sandbox import sandbox_for
from gpuyard.policies import pack_folder
from gpuyard.policies.review import review_file
from gpuyard.sandbox.aws import client
from support.pods import asking, pod, wrapped
from support.sandbox_fixtures import ROOT, Stack, eventually, project, start_sandbox
from support.tenancy import User

pytestmark = pytest.mark.full

PACK = ("--policy-pack", pack_folder())
TRUST = '{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": %s}]}'


def example(sandbox, name):
    (file,) = shutil.copytree(ROOT / "examples" / name, sandbox.layout.folder / "tmp" / name).glob("Pulumi.*.yaml")
    return Stack(sandbox, file)


def nodes(sandbox, pool):
    api = KubeClient.local(sandbox.layout.admin_kubeconfig)
    return api.request("GET", "/api/v1/nodes", labelSelector=f"gpuyard.io/pool={pool}")["items"]


@pytest.fixture(scope="module")
def account():
    with start_sandbox(context="shared") as sandbox:
        yield sandbox


@pytest.fixture
def their_cluster(account):
    """An EKS cluster called `shared`, made with no help from gpuyard."""
    ec2, eks, iam = (client(account.layout, service, "us-west-2") for service in ("ec2", "eks", "iam"))
    trust = TRUST % '{"Service": "eks.amazonaws.com"}'
    role = iam.create_role(RoleName="shared", AssumeRolePolicyDocument=trust)["Role"]["Arn"]
    subnets = [each["SubnetId"] for each in ec2.describe_subnets()["Subnets"][:2]]
    eks.create_cluster(name="shared", version="1.34", roleArn=role, resourcesVpcConfig={"subnetIds": subnets})
    yield eks
    eks.delete_cluster(name="shared")


def test_a_pool_joins_somebody_else_s_cluster_and_leaves_it_as_it_was(account, their_cluster):
    before = their_cluster.describe_cluster(name="shared")["cluster"]
    stack = example(account, "one-gpu-pool")
    stack.up(*PACK)

    def shares():
        return [each["status"]["allocatable"].get("nvidia.com/gpu.shared") for each in nodes(account, "notebooks")]

    eventually(lambda: shares() == ["4", "4"])

    stack.destroy()
    assert their_cluster.list_nodegroups(clusterName="shared")["nodegroups"] == []
    assert their_cluster.describe_cluster(name="shared")["cluster"] == before


TWO_CLUSTERS = """
    import pulumi

    from gpuyard.stacks import AiCluster

    def protected(args):
        return pulumi.ResourceTransformResult(args.props, args.opts.merge(pulumi.ResourceOptions(protect=True)))

    spec = {"protect": False, "monitoring": {"enabled": False}, "eks": {"zones": ["us-west-2a", "us-west-2b"]}}
    AiCluster("east", spec, pulumi.ResourceOptions(transforms=[protected]))
    AiCluster("west", spec)
"""


def test_the_engine_plans_two_clusters_and_a_transform_reaches_all_of_one_alone(account, tmp_path):
    plan = tmp_path / "plan.json"
    project(account, program=TWO_CLUSTERS).preview("--save-plan", plan)
    protected = {"east": [], "west": []}
    for urn, resource in json.loads(plan.read_bytes())["resourcePlans"].items():
        if "AiCluster$" in urn:
            protected[urn.split("::", 3)[3][:4]].append(bool(resource["goal"].get("protect")))
    assert len(protected["east"]) == len(protected["west"]) > 50
    assert all(protected["east"]) and not any(protected["west"])


@pytest.mark.long
def test_ten_lines_make_a_validated_cluster():
    assert len((ROOT / "examples/whole-cluster/__main__.py").read_text().splitlines()) <= 10
    # The cluster is left standing, so it cannot share the others' sandbox.
    with start_sandbox() as sandbox:
        stack = example(sandbox, "whole-cluster")
        stack.up(*PACK)
        outputs = stack.outputs()
    assert outputs["validation"]["verdict"] == "rehearsed"
    assert outputs["teams"]["research"]["quota"] == {"train": {"nvidia.com/gpu": 2}}


def test_queues_and_teams_work_with_nothing_else_of_gpuyard():
    with sandbox_for(review_file(ROOT / "examples/queues-and-teams/Pulumi.lab.yaml").cluster) as sandbox:
        stack = example(sandbox, "queues-and-teams")
        update = stack.up(*PACK)
        assert [step.name for step in update.steps if step.type.endswith(":Release")] == ["kueue"]
        assert len(nodes(sandbox, "a100")) == 2

        admin = KubeClient.local(sandbox.layout.admin_kubeconfig)
        queue = admin.find("/apis/kueue.x-k8s.io/v1beta2/clusterqueues/vision.a100")
        quota = {
            each["name"]: each["nominalQuota"] for each in queue["spec"]["resourceGroups"][0]["flavors"][0]["resources"]
        }
        assert quota["nvidia.com/gpu"] == "12"
        scientist, work = User(admin, "ann", "vision"), pod(asking("nvidia.com/gpu"))
        eventually(lambda: "This team's pools: a100" in scientist.refusal(wrapped("Job", work)))
        assert scientist.refusal(wrapped("Job", work, "a100")) == ""
        assert stack.preview().changes == []
