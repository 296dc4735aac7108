"""Each public component, with no other part of gpuyard around it than those that it is handed."""

import pulumi
import pulumi_aws
import pulumi_kubernetes
import pytest

from gpuyard import spec
from gpuyard.components import KubeAccess, aws, cluster
from support import stacks
from support.rendering import rendered_program

pytestmark = pytest.mark.full

PROD, LAB = stacks.cluster("prod"), stacks.cluster("onprem")
ACCESS = KubeAccess(context="lab")
DRA = spec.resolve_pool("claims", spec.PoolSpec(instance_type="g6.xlarge", nodes=1, dra=True))
NO_MIG_ON_AN_L4 = {"sharing": {"mig": {"1g.10gb": 7}}}

ALONE = {
    "ClusterAutoscaler": lambda eks, opts: aws.ClusterAutoscaler("it", eks, opts=opts),
    "EbsStorage": lambda eks, opts: aws.EbsStorage("it", {"fast": spec.EbsSpec(type="io2")}, eks, opts=opts),
    "EfaPlugin": lambda eks, opts: aws.EfaPlugin("it", [PROD.pools["train"]], opts=opts),
    "EfsStore": lambda eks, opts: aws.EfsStore("it", "home", eks, aws.EfsDriver("driver", eks, opts), opts=opts),
    "Karpenter": lambda eks, opts: aws.Karpenter("it", eks, opts=opts),
    "KarpenterPool": lambda eks, opts: aws.KarpenterPool("it", PROD.pools["experiments"], eks, eks.name, opts),
    "LustreStore": lambda eks, opts: aws.LustreStore(
        "it", "datasets", PROD.storage["datasets"], eks, aws.LustreDriver("driver", opts=opts), opts=opts
    ),
    "ManagedPool": lambda eks, opts: aws.ManagedPool("it", PROD.pools["train"], eks, opts=opts),
    "S3Store": lambda eks, opts: aws.S3Store("it", "models", eks, aws.S3Driver("driver", eks, opts), opts=opts),
    "TeamIdentity": lambda eks, opts: aws.TeamIdentity("it", PROD.teams["product"], {}, eks, opts),
    "DraDriver": lambda eks, opts: cluster.DraDriver("it", [DRA], opts=opts),
    "ExistingNodes": lambda eks, opts: cluster.ExistingNodes("it", [LAB.pools["dgx"]], ACCESS, opts),
    "GpuOperator": lambda eks, opts: cluster.GpuOperator("it", [PROD.pools["serve"]], opts=opts),
    "Kueue": lambda eks, opts: cluster.Kueue("it", LAB, opts=opts),
    "Monitoring": lambda eks, opts: cluster.Monitoring("it", LAB, system_selector={}, storage_class="fast", opts=opts),
    "NetworkOperator": lambda eks, opts: cluster.NetworkOperator(
        "it", [LAB.pools["dgx"]], LAB.spec.existing, opts=opts
    ),
    "PoolQueue": lambda eks, opts: cluster.PoolQueue("it", LAB.pools["dgx"], LAB.teams.values(), opts),
    "Tenancy": lambda eks, opts: cluster.Tenancy("it", LAB, opts),
    "Tenant": lambda eks, opts: cluster.Tenant(
        "it", LAB.teams["vision"], LAB, stores={"datasets": cluster.NfsStore(LAB.storage["datasets"])}, opts=opts
    ),
    "Validation": lambda eks, opts: cluster.Validation("it", LAB, ACCESS, opts=opts),
}


def in_their_stack(make):
    """Wraps `make` in a user's own program, in which every id of the cluster is an Output."""

    def program():
        vpc = pulumi_aws.ec2.Vpc("theirs")
        subnets = {f"us-west-2{zone}": vpc.id for zone in "ab"}
        eks = aws.EksTarget(name=vpc.id, version="1.34", vpc_id=vpc.id, subnets=subnets, security_group_id=vpc.id)
        providers = [pulumi_aws.Provider("theirs"), pulumi_kubernetes.Provider("theirs")]
        make(eks, pulumi.ResourceOptions(providers=providers))

    return [each for each in rendered_program(program) if each["name"] != "theirs"]


def test_every_public_component_is_tried():
    values = {name: getattr(package, name) for package in (aws, cluster) for name in package.__all__}
    components = {name for name, each in values.items() if issubclass(each, pulumi.ComponentResource)}
    assert components == {*ALONE, "EfsDriver", "LustreDriver", "S3Driver"}


@pytest.mark.parametrize("component", ALONE)
def test_a_component_works_alone_with_their_providers_and_outputs(component):
    resources = in_their_stack(ALONE[component])
    made = [each for each in resources if each["type"].startswith(("aws:", "kubernetes:"))]
    assert made and all(each["parent"] and each["provider"].endswith("::theirs") for each in made)
    assert "Calling __str__ on an Output" not in str(resources)
    assert [each["type"].rpartition(":")[2] for each in resources if each["name"] == "it" and not each["parent"]] == [
        component
    ]


@pytest.mark.parametrize(
    "make",
    [
        lambda pool, eks, opts: aws.ManagedPool("it", pool, eks, opts=opts),
        lambda pool, eks, opts: aws.EfaPlugin("it", [pool], opts=opts),
        lambda pool, eks, opts: cluster.GpuOperator("it", [pool], opts=opts),
        lambda pool, eks, opts: cluster.PoolQueue("it", pool, [], opts),
    ],
)
def test_the_preflight_rules_come_with_a_component(make):
    pool = spec.resolve_pool("small", spec.PoolSpec(instance_type="g6.xlarge", nodes=1, **NO_MIG_ON_AN_L4))
    with pytest.raises(pulumi.RunError, match=r"(?s)pools\.small\.sharing.*L4"):
        in_their_stack(lambda eks, opts: make(pool, eks, opts))
