"""Taking over a namespace on the real engine. The fixture runs the updates; each test reads one stage."""

from types import SimpleNamespace

import pytest

from gpuyard.cli.stack import load_cluster
from gpuyard.kube.client import KubeClient
from gpuyard.operations.conflicts import footprint_of
from gpuyard.policies.adoption.conflicts import conflicts
from gpuyard.sandbox.layout import Machine
from support.adoption import GPU, body
from support.pods import asking, pod
from support.sandbox_fixtures import eventually, project, start_sandbox
from support.tenancy import as_user

pytestmark = pytest.mark.full

LEVEL = "pod-security.kubernetes.io/enforce"
NAMESPACE = "/api/v1/namespaces/vision"
KINDS = ("configmaps", "limitranges", "resourcequotas", "secrets", "serviceaccounts", "services")
CLUSTER = {
    "name": "lab",
    "protect": False,
    "existing": {"context": "sandbox", "distribution": "kubeadm"},
    "monitoring": {"enabled": False},
    "validation": {"enabled": False},
    "pools": {"gpu": {"hardware": {"gpu": "L4", "gpus": 1, "cpu": 8, "memory": "32Gi"}, "nodes": ["gpu-1"]}},
    "teams": {"vision": {"quota": {"gpu": 1}}, "made": {"quota": {"gpu": 0}}},
}
FLOATING = pod({"image": "python:latest"}, name="floating", nodeSelector={"nowhere": "yet"})


def contents(api):
    paths = [*(f"{NAMESPACE}/{kind}" for kind in KINDS), "/apis/networking.k8s.io/v1/namespaces/vision/networkpolicies"]
    metadata = api.find(NAMESPACE)["metadata"]
    names = {(path.rpartition("/")[2], each["metadata"]["name"]) for path in paths for each in api.items(path)}
    return {key: metadata.get(key) for key in ("uid", "labels", "annotations")} | {"objects": names}


def attempt(user, manifest):
    return user.refusal(manifest), user.warnings


@pytest.fixture(scope="module")
def run():
    run = SimpleNamespace()
    machines = [Machine(name="gpu-1", cpu=8, memory_mib=32768, gpu="L4", gpus=1)]
    with start_sandbox(machines=machines) as sandbox:
        api, admin = KubeClient.local(sandbox.layout.admin_kubeconfig), as_user(sandbox.layout, "ann", "system:masters")
        api.apply(body("v1", "Namespace", "vision", labels={LEVEL: "privileged", "owner": "ann"}), "kubectl")
        eventually(lambda: api.find(f"{NAMESPACE}/serviceaccounts/default") and api.items(f"{NAMESPACE}/configmaps"))
        api.apply(FLOATING, "kubectl")
        run.before = contents(api)
        stack = project(sandbox, config={"gpuyard:cluster": CLUSTER})

        def set_keys(team, **keys):
            stack.edit(lambda cluster: cluster["teams"][team].update(keys))

        run.unadopted = stack.up(check=False)
        run.after_refusal = contents(api), api.find("/api/v1/nodes/gpu-1"), stack.resources()

        set_keys("vision", adopt=True, admission="warn", network="warn")
        run.warning = stack.up()
        run.warned = contents(api)
        eventually(lambda: admin.refusal(pod(asking(GPU), team="made")))
        run.while_warning = eventually(lambda: (each := attempt(admin, pod(asking(GPU))))[1] and each)

        set_keys("vision", admission="enforce", network="enforce")
        set_keys("made", adopt=True)
        run.too_soon = stack.preview(check=False)

        set_keys("made", adopt=False)
        api.delete(f"{NAMESPACE}/pods/floating")
        run.enforcing = stack.up()
        run.enforced = contents(api)
        run.without_state = conflicts(api, footprint_of(load_cluster(stack.file)))
        run.while_enforcing = eventually(lambda: admin.refusal(pod(asking(GPU))))

        eventually(lambda: api.find(f"{NAMESPACE}/configmaps/gpuyard-usage"))
        stack.edit(lambda cluster: cluster["teams"].pop("vision"))
        stack.up()
        run.released = contents(api)
    return run


def test_a_namespace_that_exists_stops_even_an_update_without_a_preview_before_any_change(run):
    assert not run.unadopted.ok and "The namespace vision exists" in run.unadopted.output
    namespace, node, resources = run.after_refusal
    assert namespace == run.before and "gpuyard.io/pool" not in node["metadata"]["labels"]
    assert not [each["type"] for each in resources if each["type"].startswith("kubernetes:")]


def test_with_warn_nothing_is_refused_and_the_update_says_what_would_be(run):
    refusal, warnings = run.while_warning
    assert refusal == "" and f"{GPU} can be requested only through a queue" in warnings
    assert run.warned["labels"][LEVEL] == "privileged"
    assert not {("resourcequotas", "gpuyard"), ("networkpolicies", "gpuyard-egress")} & run.warned["objects"]
    assert "Not enforced yet" in run.warning.output and "vision/floating" in run.warning.output


def test_enforcing_is_refused_while_it_would_shut_a_pod_out(run):
    assert not run.too_soon.ok
    assert "adoption-admission" in run.too_soon.output and "python:latest is not pinned" in run.too_soon.output
    assert "adoption-network" in run.too_soon.output


def test_a_namespace_that_gpuyard_made_cannot_become_an_adopted_one_which_would_delete_it(run):
    assert "This stack created the namespace made" in run.too_soon.output


def test_once_enforced_an_adopted_namespace_is_like_any_other(run):
    assert "only through a queue" in run.while_enforcing
    assert run.enforced["labels"][LEVEL] == "baseline" and "gpuyard.io/admission" not in run.enforced["labels"]
    assert {("resourcequotas", "gpuyard"), ("networkpolicies", "gpuyard-egress")} <= run.enforced["objects"]


def test_gpuyards_own_objects_are_no_conflict_even_without_the_stacks_state(run):
    assert run.without_state == []


def test_removing_the_team_leaves_its_namespace_as_it_was(run):
    assert run.released == run.before
