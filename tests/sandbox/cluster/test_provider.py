"""The Kubernetes provider under the real engine. Most tests also run on the official one, which it must match."""

import json
import signal

import pytest

from gpuyard.kube.client import KubeClient
from gpuyard.sandbox.cluster import helm
from gpuyard.sandbox.layout import Machine
from support.sandbox_fixtures import eventually, project, start_sandbox

PROGRAM = """
import json, pulumi, pulumi_kubernetes as k8s
from gpuyard.components.kubernetes import declare

given = json.load(open("given.json"))
provider = k8s.Provider("cluster", **given["provider"])
made = {}
for name, body in given["objects"].items():
    opts = pulumi.ResourceOptions(provider=provider, depends_on=[made[other] for other in body.pop("after", [])])
    if body["kind"] == "NodePatch":
        made[name] = k8s.core.v1.NodePatch(name, metadata=body["metadata"], opts=opts)
    elif body["kind"] == "Release":
        made[name] = k8s.helm.v3.Release(name, **body["inputs"], opts=opts)
    else:
        made[name] = declare(name, body, opts)
"""
SETTINGS = {"context": "lab", "cluster_identifier": "one"}


@pytest.fixture(
    scope="module",
    params=[pytest.param("ours", marks=pytest.mark.sandbox), pytest.param("official", marks=pytest.mark.upstream)],
)
def sandbox(request):
    machines = [Machine(name="a", cpu=8, memory_mib=2**15)]
    with start_sandbox(machines=machines, context="lab", upstream=request.param == "official") as started:
        yield started


@pytest.fixture(scope="module")
def api(sandbox):
    api = KubeClient.local(sandbox.layout.admin_kubeconfig)
    eventually(lambda: api.find("/api/v1/nodes/a"))
    return api


def given(stack, objects, **settings):
    (stack.file.parent / "given.json").write_text(json.dumps({"provider": SETTINGS | settings, "objects": objects}))
    return stack


def body(kind, name, api_version="v1", **fields):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, **fields}


def ops(update):
    return {(step.name, step.op) for step in update.changes if "replace" not in step.op or step.op == "replace"}


def test_objects_are_created_refreshed_updated_replaced_and_deleted(sandbox, api):
    api.merge("/api/v1/nodes/a", {"metadata": {"labels": {"theirs": "kept"}}})
    rbac = "rbac.authorization.k8s.io"
    objects = {
        "files": body("ConfigMap", "files", data={"a": "1"}),
        "unnamed": {"apiVersion": "v1", "kind": "ServiceAccount"},
        "key": body("Secret", "key", stringData={"key": "sesame"}),
        "role": body(
            "Role", "role", f"{rbac}/v1", rules=[{"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]}]
        ),
        "label": {"kind": "NodePatch", "metadata": {"name": "a", "labels": {"ours": "1"}}},
    }
    stack = given(project(sandbox, program=PROGRAM), objects)
    stack.up()
    assert api.find("/api/v1/nodes/a")["metadata"]["labels"]["ours"] == "1"
    state = stack.pulumi("stack", "export").output
    assert "sesame" not in state and "c2VzYW1l" not in state

    api.delete("/api/v1/namespaces/default/secrets/key")
    stack.refresh()
    objects["files"]["data"]["a"] = "2"
    objects["role"]["rules"][0]["verbs"].append("list")
    assert ops(given(stack, objects).up()) == {("key", "create"), ("files", "replace"), ("role", "update")}
    assert api.find("/api/v1/namespaces/default/configmaps/files")["data"] == {"a": "2"}

    assert ops(given(stack, objects, suppress_deprecation_warnings=True).preview()) == {("cluster", "update")}
    assert ("role", "replace") in ops(given(stack, objects, cluster_identifier="two").preview())

    stack.destroy()
    assert api.find("/api/v1/namespaces/default/configmaps/files") is None
    assert api.find("/api/v1/nodes/a")["metadata"]["labels"].keys() & {"ours", "theirs"} == {"theirs"}


def test_a_patch_that_comes_before_a_controller_creates_the_object_and_is_kept(sandbox, api):
    home, secrets = "/api/v1/namespaces/early", [{"name": "pull"}]
    patch = body("ServiceAccountPatch", "default", imagePullSecrets=secrets, after=["home"])
    patch["metadata"]["namespace"] = "early"
    stack = given(project(sandbox, program=PROGRAM), {"home": body("Namespace", "early"), "account": patch})
    controllers = sandbox.processes.services[sandbox.layout.log("kube-controller-manager")]
    controllers.send_signal(signal.SIGSTOP)
    try:
        stack.up()
    finally:
        controllers.send_signal(signal.SIGCONT)

    api.apply(body("Namespace", "later"), "test")
    eventually(lambda: api.find("/api/v1/namespaces/later/serviceaccounts/default"))
    assert api.find(f"{home}/serviceaccounts/default")["imagePullSecrets"] == secrets
    stack.refresh()
    assert ops(stack.preview()) == set()
    stack.destroy()
    assert api.find(home) is None


def test_a_built_in_kinds_value_that_the_server_rewrites_or_drops_is_no_change(sandbox):
    volume = {"accessModes": ["ReadWriteMany"], "capacity": {"storage": "1Gi"}, "nfs": {"server": "nas", "path": "/"}}
    objects = {
        "canonical": body("PersistentVolume", "canonical", spec=volume),
        "rewritten": body("PersistentVolume", "rewritten", spec=volume | {"capacity": {"storage": "1024Mi"}}),
        "dropped": body("PersistentVolume", "dropped", spec=volume | {"nfs": volume["nfs"] | {"readOnly": False}}),
    }
    stack = given(project(sandbox, program=PROGRAM), objects)
    stack.up()
    assert ops(stack.preview()) == set()
    objects["rewritten"]["spec"]["capacity"] = {"storage": "2048Mi"}
    assert ops(given(stack, objects).preview()) == {("rewritten", "update")}


@pytest.mark.parametrize("sandbox", [pytest.param("ours", marks=pytest.mark.sandbox)], indirect=True)
def test_a_release_is_recorded_with_its_namespace_and_crds(sandbox, api):
    def recorded():
        secrets = api.request("GET", "/api/v1/namespaces/queues/secrets")["items"]
        return [(each.chart, each.version, each.values, each.revision) for each in map(helm.from_secret, secrets)]

    inputs = {"chart": "oci://mirror/kueue", "version": "1.0", "namespace": "queues", "create_namespace": True}
    flavor = body("ResourceFlavor", "f", "kueue.x-k8s.io/v1beta2", spec={"nodeLabels": {"a": "b"}}, after=["kueue"])
    objects = {"kueue": {"kind": "Release", "inputs": inputs | {"values": {"a": [1]}}}, "flavor": flavor}
    stack = given(project(sandbox, program=PROGRAM), objects)
    stack.up()
    assert recorded() == [("kueue", "1.0", {"a": [1]}, 1)]
    objects["kueue"]["inputs"]["values"] = {"a": [2]}
    assert ops(given(stack, objects).up("--refresh")) == {("kueue", "update")}
    assert recorded() == [("kueue", "1.0", {"a": [2]}, 2)]
    stack.destroy()
    assert recorded() == []
    assert api.find("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/resourceflavors.kueue.x-k8s.io") is None


@pytest.mark.parametrize("sandbox", [pytest.param("ours", marks=pytest.mark.sandbox)], indirect=True)
def test_what_cannot_be_applied_is_refused_with_its_cause(sandbox, api):
    objects = {
        "misspelt": body("LimitRange", "misspelt", spec={"limts": []}),
        "taken": body("ServiceAccount", "default"),
        "contested": {"kind": "NodePatch", "metadata": {"name": "a", "labels": {"kubernetes.io/os": "plan9"}}},
    }
    update = given(project(sandbox, program=PROGRAM), objects).up("--continue-on-error", check=False)
    errors = {error.urn.rpartition("::")[2]: error.text for error in update.errors}
    assert ".spec.limts: field not declared in schema" in errors["misspelt"]
    assert "ServiceAccount default already exists" in errors["taken"]
    assert "conflict" in errors["contested"]
