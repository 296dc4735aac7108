"""`plan --base` against the real engine's previews of the same edits, with the real AWS provider's diffs."""

import pytest

from gpuyard.components.aws.immutable import NODE_GROUP
from gpuyard.operations.plan.changes import BOOKKEEPING, changes
from gpuyard.operations.plan.disruption import disruptions
from support.sandbox_fixtures import project, start_sandbox
from support.stacks import cluster, stack_document, stack_file

pytestmark = pytest.mark.full

BASE = {
    "monitoring": False,
    "validation": False,
    "storage.fast": {"kind": "lustre", "size": "2400Gi", "zone": "us-west-2a"},
}
EDITS = {
    "harmless": {
        "tags.owner": "ml",
        "pools.train.nodes": 3,
        "pools.serve.labels.a": "b",
        "storage.fast.size": "4800Gi",
    },
    "machines": {
        "pools.train.disk": "300Gi",
        "pools.notebooks.instanceType": "g6.2xlarge",
        "pools.serve.image": "1.36.2-20260801",
        "storage.fast.size": "1200Gi",
    },
    "moves": {"pools.train.zone": "us-west-2b", "pools.notebooks.capacity": "spot", "storage.fast.zone": "us-west-2b"},
    "removals": {"teams.product": None, "pools.serve": None, "storage.fast": None},
    "network": {"eks.cidr": "10.9.0.0/16"},
    "key": {"eks.kmsKey": "arn:aws:kms:us-west-2:123456789012:key/0b1c2d3e-0000-4000-8000-123456789012"},
}
# The nodes that each edit replaces.
NODES = {
    "harmless": {},
    "machines": {"train": "rolled", "notebooks": "replaced", "serve": "rolled"},
    "moves": {"train": "replaced", "notebooks": "replaced"},
    "removals": {"serve": "removed"},
    "network": dict.fromkeys(("train", "notebooks", "serve", "system"), "replaced"),
    "key": dict.fromkeys(("train", "notebooks", "serve", "system"), "replaced"),
}
PREDICTED_KINDS = ("Vpc", "Subnet", "SecurityGroup", "Cluster", "NodeGroup", "FileSystem", "LustreFileSystem", "Bucket")


def edited(name):
    return {**BASE, "storage.fast": dict(BASE["storage.fast"]), **EDITS[name]}


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    with start_sandbox() as sandbox:
        stack = project(sandbox, stack_file(tmp_path_factory.mktemp("base"), "dev", BASE))
        stack.up()
        yield stack


def previewed(stack, name):
    stack.edit_config(lambda config: config.update(stack_document("dev", edited(name))["config"]))
    return [step for step in stack.preview().changes if not step.component and step.type not in BOOKKEEPING]


def place(urn):
    return urn.split("::", 2)[2]


def effects(steps):
    """What the steps do to each pool. A node group's replacement or removal wins over its rollout."""
    rolled = {step.name: "rolled" for step in steps if step.type.endswith(":Rollout") and step.op == "update"}
    fates = {"replace": "replaced", "delete": "removed"}
    groups = {step.name: fates[step.op] for step in steps if step.type == NODE_GROUP and step.op in fates}
    return {name.removeprefix("dev-"): effect for name, effect in (rolled | groups).items()}


@pytest.mark.parametrize("name", EDITS)
def test_the_plan_foretells_the_preview(stack, name):
    base, after = cluster("dev", BASE), cluster("dev", edited(name))
    predicted, steps = changes(base, after), previewed(stack, name)
    for op in ("create", "delete"):
        ours = {place(each.resource["id"]) for each in predicted if each.op == op}
        assert ours == {place(step.urn) for step in steps if step.op == op}
    replaced = {place(step.urn) for step in steps if step.op == "replace" and step.type.endswith(PREDICTED_KINDS)}
    ours = [each.resource for each in predicted if each.op == "replace"]
    assert {place(each["id"]) for each in ours if each["type"].endswith(PREDICTED_KINDS)} == replaced

    assert {each.pool: each.effect for each in disruptions(base, after, predicted)} == effects(steps) == NODES[name]
