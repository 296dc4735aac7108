"""On the real engine and AWS provider: no single update loses protected data, and `plan --base` says what happens."""

from types import SimpleNamespace

import pytest

from gpuyard.components.aws.immutable import IMMUTABLE, forcing_inputs
from gpuyard.sandbox.aws.adapter import Type
from gpuyard.sandbox.aws.plugins import Plugins
from gpuyard.sandbox.aws.shapes import same
from gpuyard.sandbox.aws.terraform import unpack
from gpuyard.sandbox.engine_values import UNKNOWN
from support.data_edits import BASE, applied
from support.data_trials import deployed
from support.lifecycle import aws

pytestmark = pytest.mark.full

# The two paths on which the engine does not ask `protect`, and one on which it asks late. True adds `protect: false`.
REFUSED = {"storage.home.mountTargets": False, "storage.datasets.size shrunk": True, "storage.models renamed": False}
SEED, STEPS = 6, 2
# The provider would pretend to change this, so the cluster has it under `replace_on_changes`.
FORCED_BY_US = {("aws:eks/cluster:Cluster", "encryptionConfig")}


def forced_by_the_provider(layout, state):
    """The provider's own answer, for each input that is deployed or in our table: does a new value replace it?"""
    found, plugins = set(), Plugins(layout)
    try:
        with plugins.configured({"region": "us-west-2"}) as plugin:
            for each in {each["type"]: each for each in state if each["type"] in IMMUTABLE}.values():
                kind = Type(plugin, *plugins.shape(each["type"]))
                found |= {(each["type"], key) for key in inputs_of(each) if replaces(kind, each, key)}
    finally:
        plugins.stop()
    return found


def inputs_of(resource):
    return {*resource["inputs"], *IMMUTABLE[resource["type"]]} - {"__defaults", "tags", "tagsAll", "password"}


def other_value(resource, key):
    """The provider takes an unknown value for a new one, but for these it must see the value."""
    values = {"region": "ap-south-1", "storageCapacity": 2400}
    if resource["type"].endswith(":BucketLifecycleConfiguration"):
        values["rules"] = [resource["inputs"]["rules"][0] | {"status": "Disabled"}]
    return {key: values.get(key, UNKNOWN)}


def replaces(kind, resource, key):
    olds = {name: value for name, value in resource["outputs"].items() if name != "password"}
    news = {name: value for name, value in resource["inputs"].items() if name != "password"}
    plan = kind.plan(olds, news | other_value(resource, key))
    # As in Terraform, an attribute that the provider names counts only if its value changes.
    prior, planned = kind.terraform(olds), unpack(plan.planned_state)
    named = {path.steps[0].attribute_name for path in plan.requires_replace}
    return any(not same(kind.shape.fields[name], prior[name], planned[name]) for name in named)


@pytest.fixture(scope="module")
def life(tmp_path_factory):
    life = SimpleNamespace()
    with deployed(tmp_path_factory.mktemp("data")) as cluster:
        stack, s3, efs = cluster.stack, aws(cluster.stack, "s3"), aws(cluster.stack, "efs")
        life.protected, life.state = set(cluster.protected), stack.resources()
        life.own = {each["id"] for each in life.state if each["type"].endswith(("FileSystem", ":Bucket", ":Instance"))}
        life.lifecycles = [
            s3.get_bucket_lifecycle_configuration(Bucket=each["id"])["Rules"]
            for each in life.state
            if each["type"].endswith(":Bucket")
        ]
        life.backups = efs.describe_backup_policy(FileSystemId=stack.outputs()["stores"]["home"]["id"])["BackupPolicy"]
        life.forced = forced_by_the_provider(stack.sandbox.layout, life.state)
        life.refused = {name: cluster.update(name, applied(BASE, name, lift=lift)) for name, lift in REFUSED.items()}
        life.walk = list(cluster.walk(SEED, STEPS))
    return life


def test_by_default_all_that_holds_data_is_protected(life):
    assert len(life.own) == 9
    assert life.protected == life.own | {"s", "research", "monitoring", "labels"}


@pytest.mark.parametrize("name", REFUSED)
def test_an_update_without_a_preview_is_refused_and_loses_nothing(life, name):
    assert life.refused[name].refused
    life.refused[name].check()


@pytest.mark.parametrize("name", REFUSED)
def test_a_store_that_is_refused_stays_in_use(life, name):
    assert [step.urn for step in life.refused[name].update.changes if step.op != "create"] == []


def test_random_edits_lose_no_protected_data_and_do_what_the_plan_says(life):
    for trial in life.walk:
        trial.check()
    assert {trial.refused for trial in life.walk} == {True, False}, "choose a seed that tries both"


def test_the_plan_replaces_for_the_inputs_for_which_the_provider_does(life):
    ours = {
        (each["type"], key)
        for each in life.state
        if each["type"] in IMMUTABLE
        for key in inputs_of(each)
        if key in forcing_inputs(each["type"], each["inputs"], each["inputs"] | other_value(each, key))
    }
    assert ours == life.forced | FORCED_BY_US


def test_every_bucket_aborts_unfinished_uploads(life):
    for rules in life.lifecycles:
        (rule,) = (each for each in rules if "AbortIncompleteMultipartUpload" in each)
        assert (rule["Status"], rule["AbortIncompleteMultipartUpload"]) == ("Enabled", {"DaysAfterInitiation": 7})


def test_efs_is_backed_up(life):
    assert life.backups == {"Status": "ENABLED"}
