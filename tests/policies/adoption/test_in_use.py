"""Conflicts on a cluster that gpuyard is deployed on already, on the real API server."""

import pulumi
import pytest
from pulumi_kubernetes.core.v1 import ConfigMap
from pulumi_kubernetes.meta.v1 import ObjectMetaArgs

from gpuyard.components.admission import ENFORCING
from gpuyard.components.adoption_guard import ADOPTION_GATE, AdoptionGuard
from gpuyard.components.dynamic.leftover_crds import CrdBaselineProvider
from gpuyard.kube.client import KubeClient
from gpuyard.operations.conflicts import footprint_of
from gpuyard.operations.render import render
from gpuyard.policies.adoption.conflicts import conflicts
from gpuyard.policies.adoption.footprint import Declared, Footprint
from gpuyard.policies.review import review
from gpuyard.stacks.ai_cluster import AiCluster
from support.adoption import GPU, body
from support.pods import QUEUE, asking, pod
from support.sandbox_fixtures import create_crds, eventually

pytestmark = pytest.mark.sandbox

CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
STORE = {"data": {"kind": "nfs", "server": "nfs.lab.example", "path": "/data", "size": "100Ti"}}
HARDWARE = {"gpu": "L4", "gpus": 1, "cpu": 8, "memory": "32Gi"}


def crd(group, version, kind, labels=None):
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    spec = {
        "group": group,
        "scope": "Cluster",
        "names": {"kind": kind, "plural": f"{kind.lower()}s"},
        "versions": [{"name": version, "served": True, "storage": True, "schema": schema}],
    }
    return body(
        "apiextensions.k8s.io/v1", "CustomResourceDefinition", f"{kind.lower()}s.{group}", None, labels, spec=spec
    )


def claim(name, namespace, size):
    spec = {"accessModes": ["ReadWriteMany"], "storageClassName": "", "resources": {"requests": {"storage": size}}}
    return body("v1", "PersistentVolumeClaim", name, namespace, spec=spec)


@pytest.fixture(scope="module")
def api(control_plane):
    api = KubeClient.local(control_plane.admin_kubeconfig)
    create_crds(control_plane, [crd("scheduling.volcano.sh", "v1beta1", "Queue")])
    viewer = body("rbac.authorization.k8s.io/v1", "ClusterRole", "gpuyard-viewer", labels={"by": "gpuyard"})
    made = {"made": {"gpuyard.io/team": "made"}, "unlabelled": {"pod-security.kubernetes.io/warn": "baseline"}}
    for each in (viewer, *(body("v1", "Namespace", name, labels=labels) for name, labels in made.items())):
        api.apply(each, "pulumi-kubernetes-1234")
    for each in (
        *(body("v1", "Node", name) for name in ("queued", "open")),
        *(body("v1", "Namespace", name) for name in ("capped", "mounted")),
        claim("own", "capped", "1Ti"),
        claim("data", "mounted", "100Ti"),
        body("v1", "ResourceQuota", "disks", "capped", spec={"hard": {"requests.storage": "100Ti"}}),
        body("v1", "ServiceAccount", "training", "made", imagePullSecrets=[{"name": "by-a-controller"}]),
        body("scheduling.volcano.sh/v1beta1", "Queue", "root", spec={"deserved": {GPU: 8}}),
        body("scheduling.volcano.sh/v1beta1", "Queue", "batch", spec={"deserved": {GPU: 2}}),
    ):
        api.apply(each, "kubectl")
    eventually(lambda: api.find("/api/v1/namespaces/made/serviceaccounts/default"))
    admitted = {"labels": {"kueue.x-k8s.io/cluster-queue-name": "made.gpu"}}
    gated = {"metadata": {"labels": {QUEUE: "gpu"}}, "schedulingGates": [{"name": "kueue.x-k8s.io/admission"}]}
    api.apply(pod(asking(GPU), name="train", team="made", nodeName="queued", metadata=admitted), "kubectl")
    api.apply(pod(asking(GPU), name="next", team="made", **gated), "kubectl")
    api.apply(pod(name="server", team="made", nodeName="open"), "kubectl")
    return api


def cluster(**keys):
    existing = {"context": "sandbox", "distribution": "kubeadm"}
    result = review({"name": "lab", "existing": existing, "monitoring": False} | keys, None)
    assert result.cluster, result.findings
    return result.cluster


def messages(api, rule, **keys):
    return [each.message for each in conflicts(api, footprint_of(cluster(**keys))) if each.rule == rule]


def queued(**keys):
    return {
        "pools": {"gpu": {"hardware": HARDWARE, "nodes": ["queued"]} | keys},
        "teams": {"made": {"quota": {"gpu": 1}}},
    }


def test_a_new_taint_spares_queued_jobs_unless_it_would_evict_them(api):
    assert messages(api, "adoption-taint", **queued(taints=["mine:NoSchedule"])) == []
    (message,) = messages(api, "adoption-taint", **queued(taints=["mine:NoExecute"]))
    assert "these pods: made/train. They would be evicted" in message


def test_a_new_taint_on_a_pool_without_a_queue_names_the_teams_pods(api):
    pools = {
        "cpu": {
            "hardware": {"cpu": 8, "memory": "32Gi"},
            "nodes": ["open"],
            "queued": False,
            "taints": ["a:NoSchedule"],
        }
    }
    (message,) = messages(api, "adoption-taint", pools=pools, teams={"made": {}})
    assert "these pods: made/server." in message


def test_an_object_in_gpuyards_namespace_is_its_own_whoever_wrote_it_last(api):
    assert messages(api, "adoption-object", teams={"made": {}}) == []


def test_removing_the_label_does_not_let_a_stack_adopt_and_so_delete_its_own_namespace(api):
    before, after = (footprint_of(cluster(teams={"unlabelled": {"adopt": adopt}})) for adopt in (False, True))
    (finding,) = (each for each in conflicts(api, after, before) if each.rule == "adoption-namespace")
    assert "this update would delete it" in finding.message


def test_volcanos_root_queue_promises_nothing(api):
    (message,) = messages(api, "adoption-queue", **queued())
    assert f"too: the Volcano queue batch (2 {GPU})." in message


def test_the_owners_quota_must_have_room_for_a_stores_claim(api):
    teams = {"capped": {"adopt": True, "admission": "warn", "volumes": {"data": "write"}}}
    (message,) = messages(api, "adoption-admission", storage=STORE, teams=teams)
    assert message == "The ResourceQuota disks would refuse the claims data (100Ti): requests.storage (limit 100Ti)."


def test_a_stores_claim_does_not_count_against_the_teams_limit(api):
    def found(**keys):
        return messages(api, "adoption-admission", storage=STORE, teams={"mounted": {"adopt": True} | keys})

    assert found(volumes={"data": "write"}) == []
    assert "requests.storage" in found()[0]


def test_an_addons_objects_may_have_typed_late_or_no_metadata():
    def program():
        guard = AdoptionGuard(cluster())
        parent = pulumi.ComponentResource("test:index:Parent", "lab", None, guard.watching(None))
        opts, late = pulumi.ResourceOptions(parent=parent), pulumi.Output.from_input("late")
        with guard.collecting("lab", parent):
            ConfigMap("typed", metadata=ObjectMetaArgs(name="typed", namespace="tools"), opts=opts)
            ConfigMap("late", metadata={"name": "late", "namespace": late}, opts=opts)
            ConfigMap("unnamed", opts=opts)

    (gate,) = (each for each in render(program) if each["type"] == ADOPTION_GATE)
    objects = Footprint.model_validate_json(gate["inputs"]["footprint"]).objects
    assert objects == [Declared("v1", "ConfigMap", "tools", "typed")]


@pytest.mark.parametrize(("kind", "replaced"), [("Unused", False), ("Needed", True)])
def test_empty_crds_stay_if_the_owners_have_replaced_gpuyards_operator_with_theirs(api, control_plane, kind, replaced):
    provider = CrdBaselineProvider()
    inputs = {"kubeconfig": control_plane.admin_kubeconfig.read_text(), "releases": []}
    state = provider.on_update(None, inputs | {"addons": ["ray"]})
    create_crds(control_plane, [crd("ray.io", "v1", kind, {"gpuyard.io/installed": "true"})])
    state = provider.on_update(state, inputs | {"addons": []})
    if replaced:
        labels, containers = {"app": "ray"}, [{"name": "main", "image": "quay.io/kuberay/operator:v1.4.0"}]
        template = {"metadata": {"labels": labels}, "spec": {"containers": containers}}
        spec = {"replicas": 0, "selector": {"matchLabels": labels}, "template": template}
        api.apply(body("apps/v1", "Deployment", "ray", "default", spec=spec), "kubectl")
    provider.on_delete(state)
    left = api.find(f"{CRDS}/{kind.lower()}s.ray.io")
    assert bool(left and "deletionTimestamp" not in left["metadata"]) == replaced


def test_an_adopted_namespace_is_closed_only_while_its_pods_may_reach_each_other():
    declared = cluster(teams={"capped": {"adopt": True}})
    policies = {
        each["inputs"]["metadata"]["name"]: each
        for each in render(lambda: AiCluster("lab", declared))
        if each["type"].endswith(":NetworkPolicy") and each["inputs"]["metadata"]["namespace"] == "capped"
    }
    assert any(urn.endswith("capped.gpuyard-peers") for urn in policies["gpuyard"]["dependsOn"])


def test_kyverno_spares_a_namespace_with_warn_even_when_its_team_has_left_the_stack_file():
    signer = {"registry": "ghcr.io/example", "issuer": "https://issuer.example", "subject": "https://ci.example"}
    declared = cluster(services={"kyverno": {"signers": {"ci": signer}}})
    (policy,) = (each for each in render(lambda: AiCluster("lab", declared)) if "ImageValidating" in each["type"])
    assert ENFORCING in policy["inputs"]["spec"]["matchConstraints"]["namespaceSelector"]["matchExpressions"]
