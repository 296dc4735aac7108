"""The command itself, on a real API server with the charts' own CRDs, as a user who may only list and get."""

import copy
import gzip
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from tempfile import mkdtemp

import pytest
import yaml

from gpuyard.kube.client import KubeClient
from gpuyard.operations.adopt.reading import read_cluster
from gpuyard.policies.adoption.installed import installed_addons
from gpuyard.sandbox import credentials
from gpuyard.sandbox.cluster.crds import without_descriptions
from support.adopt.clusters import SHAPES, WARN, expected_for
from support.adopt.objects import GPU, binding, discovered, namespaces_for, node, pod, role, thing
from support.sandbox_fixtures import ROOT, create_crds, eventually, kubectl, start_control_plane

pytestmark = pytest.mark.sandbox

CHARTS = {
    "kueue.x-k8s.io": "kueue",
    "scheduling.volcano.sh": "volcano",
    "monitoring.coreos.com": "kube-prometheus-stack",
}


def crds_for(objects, upstream_files):
    """Upstream's CRDs of the objects' kinds, each serving the version that the objects have."""
    versions = {(*each["apiVersion"].split("/"), each["kind"]) for each in objects if "/" in each["apiVersion"]}
    for group in sorted({group for group, _, _ in versions} & CHARTS.keys()):
        text = gzip.decompress((upstream_files / CHARTS[group] / "crds.yaml.gz").read_bytes())
        for crd in filter(None, yaml.load_all(text, yaml.CSafeLoader)):
            spec = crd["spec"]
            if used := [
                each for each in spec["versions"] if (spec["group"], each["name"], spec["names"]["kind"]) in versions
            ]:
                spec.pop("conversion", None)
                spec["versions"] = [without_descriptions(used[0]) | {"storage": True}]
                yield crd | {"metadata": {"name": crd["metadata"]["name"]}}


def create(api, each):
    each = copy.deepcopy(each)
    if each["kind"] == "Pod":
        eventually(lambda: api.find(f"/api/v1/namespaces/{each['metadata']['namespace']}/serviceaccounts/default"))
    if each["kind"] == "Namespace" and api.find(api.path(each)):
        return
    api.request("POST", api.path(each).rpartition("/")[0], each, fieldValidation="Strict")
    if each["kind"] == "Pod":
        api.merge(f"{api.path(each)}/status", {"status": each["status"]})
    elif each["kind"] == "PersistentVolumeClaim":
        eventually(lambda: api.find(api.path(each))["status"]["phase"] == "Bound")


class Running:
    def __init__(self, layout):
        self.layout, self.api = layout, KubeClient.local(layout.admin_kubeconfig)

    def add(self, objects):
        # A ResourceQuota refuses pods until its controller has counted them.
        order = {"Namespace": -1, "ResourceQuota": 1}
        for each in (*namespaces_for(objects), *sorted(objects, key=lambda each: order.get(each["kind"], 0))):
            create(self.api, each)

    def user(self, name, without=()):
        """The kubeconfig of a user who has the role that docs/adopt.md shows, less some resources."""
        manual = (ROOT / "docs/adopt.md").read_text()
        shown = yaml.safe_load(re.search(r"```yaml.*?\n(.*?)```", manual, re.S)[1])["rules"]
        assert {verb for rule in shown for verb in rule["verbs"]} == {"get", "list"}
        rules = [rule | {"resources": [each for each in rule["resources"] if each not in without]} for rule in shown]
        subject = {"kind": "ServiceAccount", "namespace": "kube-public", "name": name}
        account = thing("v1", "ServiceAccount", f"kube-public/{name}")
        self.add([account, role(name, []) | {"rules": rules}, binding(name, name, subject)])
        token = self.api.request("POST", f"{self.api.path(account)}/token", {"spec": {}})["status"]["token"]
        path = Path(mkdtemp(dir=self.layout.folder), "kubeconfig")
        credentials.write_kubeconfig(path, self.layout.api_server, self.layout.ca_certificate, token, "lab")
        eventually(lambda: self.may(f"system:serviceaccount:kube-public:{name}", "list", "namespaces"))
        return path

    def may(self, user, verb, resource, groups=(), **where):
        spec = {
            "user": user,
            "groups": list(groups),
            "resourceAttributes": {"verb": verb, "resource": resource, **where},
        }
        return self.api.request("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", {"spec": spec})["status"][
            "allowed"
        ]


def gpuyard(kubeconfig, *arguments):
    command = [Path(sys.executable).with_name("gpuyard"), *map(str, arguments)]
    return subprocess.run(command, env=os.environ | {"KUBECONFIG": str(kubeconfig)}, capture_output=True, text=True)


@contextmanager
def running(objects, upstream_files):
    with start_control_plane() as sandbox:
        if crds := list(crds_for(objects, upstream_files)):
            create_crds(sandbox.layout, crds)
        cluster = Running(sandbox.layout)
        cluster.add(objects)
        yield cluster


def assert_adopted_as_expected(cluster, name, folder):
    kubeconfig, file = cluster.user("reader-of-all"), folder / "Pulumi.lab.yaml"
    printed = gpuyard(kubeconfig, "adopt", "--context", "lab")
    assert printed.returncode == 0, printed.stderr
    assert yaml.safe_load(printed.stdout) == {"config": {"gpuyard:cluster": expected_for(name, "lab")}}
    assert "access:" not in printed.stdout
    file.write_text(printed.stdout)
    checked = json.loads(gpuyard(kubeconfig, "check", file, "--json").stdout)
    assert tuple(each["rule"] for each in checked["findings"]) == SHAPES[name].warnings

    document = json.loads(gpuyard(kubeconfig, "adopt", "--context", "lab", "--json").stdout)
    assert (document["file"], document["cluster"]) == (printed.stdout, expected_for(name, "lab"))
    assert SHAPES[name].listed <= {each for gap in document["notExpressed"] for each in gap["objects"]}
    return document


def preview_errors(cluster, file):
    """The rules by which `check --online`, like a preview, refuses to deploy the file."""
    kubeconfig = file.with_name("kubeconfig")
    kubeconfig.write_text(cluster.layout.admin_kubeconfig.read_text().replace("sandbox", "lab"))
    findings = json.loads(gpuyard(kubeconfig, "check", file, "--online", "--json").stdout)["findings"]
    assert "not-checked" not in {each["rule"] for each in findings}, findings
    return {each["rule"] for each in findings if each["severity"] == "error"}


@pytest.fixture(scope="module")
def kubeadm(upstream_files):
    with running(SHAPES["kubeadm"].objects, upstream_files) as cluster:
        yield cluster


def test_a_user_who_may_only_list_gets_a_kubeadm_clusters_file(kubeadm, tmp_path):
    assert_adopted_as_expected(kubeadm, "kubeadm", tmp_path)


@pytest.mark.long
@pytest.mark.parametrize("name", ["gke", "eks", "openshift"])
def test_a_user_who_may_only_list_gets_a_vendors_clusters_file(name, upstream_files, tmp_path):
    with running(SHAPES[name].objects, upstream_files) as cluster:
        assert_adopted_as_expected(cluster, name, tmp_path)
        # Volcano's queue is open, and OpenShift's Kueue is old and admits jobs. The file lists each.
        listed = {"gke": set(), "eks": {"adoption-queue"}, "openshift": {"adoption-addon", "adoption-queue"}}
        assert preview_errors(cluster, tmp_path / "Pulumi.lab.yaml") == listed[name]


@pytest.mark.long
def test_the_printed_commands_are_all_that_the_preview_asks_for(upstream_files, tmp_path):
    with running(SHAPES["kubeadm"].objects, upstream_files) as cluster:
        document, file = assert_adopted_as_expected(cluster, "kubeadm", tmp_path), tmp_path / "Pulumi.lab.yaml"
        assert preview_errors(cluster, file) == {"adoption-queue"}
        for command in filter(None, (gap["command"] for gap in document["notExpressed"])):
            kubectl(cluster.layout, "--kubeconfig", tmp_path / "kubeconfig", *shlex.split(command)[1:])
        assert preview_errors(cluster, file) == set()


def test_only_gets_are_sent(kubeadm, monkeypatch):
    api, methods = KubeClient.local(kubeadm.layout.admin_kubeconfig), set()
    send = api._pool.request
    monkeypatch.setattr(
        api._pool, "request", lambda method, *more, **keys: methods.add(method) or send(method, *more, **keys)
    )
    read_cluster(api, "lab")
    assert installed_addons(api) == {
        "gpu-operator": "nvidia",
        "kube-prometheus-stack": "metrics",
        "kueue": "kueue-system",
    }
    assert methods == {"GET"}


def test_a_user_who_may_not_list_pods_or_queues_gets_a_cautious_file_that_says_so(kubeadm):
    hidden = ["clusterqueues.kueue.x-k8s.io", "pods"]
    kubeconfig = kubeadm.user("half-blind", ["clusterqueues", "pods"])
    document = json.loads(gpuyard(kubeconfig, "adopt", "--context", "lab", "--name", "x", "--json").stdout)
    assert [gap["objects"][0] for gap in document["notExpressed"] if gap["topic"] == "access"] == hidden
    assert [pool["tainted"] for pool in document["cluster"]["pools"].values()] == [False, False]
    assert (document["cluster"]["name"], document["findings"]) == ("x", [])


def test_a_user_who_may_not_list_nodes_is_told_so_and_gets_no_file(kubeadm):
    result = gpuyard(kubeadm.user("blind", ["nodes"]), "adopt", "--context", "lab")
    assert (result.returncode, result.stdout) == (1, "")
    assert "without listing the cluster's nodes" in result.stderr and "is forbidden" in result.stderr


@pytest.mark.long
def test_kubernetes_own_roles_become_the_roles_that_give_no_more(upstream_files):
    held = {"admin": "engineer", "edit": "engineer", "view": "viewer"}
    objects = [node("cpu-1"), *(binding(f"lab/{name}", name, f"has-{name}") for name in held)]
    with running(objects, upstream_files) as cluster:
        eventually(lambda: cluster.may("x", "list", "pods", ["has-admin"], namespace="lab"))
        printed = gpuyard(cluster.user("reader"), "adopt", "--context", "lab", "--json")
        groups = {f"has-{name}": given for name, given in held.items()}
        assert json.loads(printed.stdout)["cluster"]["teams"] == {"lab": WARN | {"groups": groups}}


@pytest.mark.long
def test_thousands_of_nodes_and_pods_cost_only_more_pages(upstream_files):
    h100 = discovered("NVIDIA-H100-80GB-HBM3", 8, 81559)
    with running([node("cpu-1"), pod("lab/first", "cpu-1")], upstream_files) as cluster:
        before = KubeClient.local(cluster.layout.admin_kubeconfig)
        read_cluster(before, "lab")
        nodes = [node(f"gpu-{n:04}", h100, {GPU: 8}) for n in range(2000)]
        tolerant = [
            pod(f"lab/job-{n:04}", f"gpu-{n % 2000:04}", {GPU: 4}, tolerations=[{"operator": "Exists"}])
            for n in range(2998)
        ]
        with ThreadPoolExecutor(8) as threads:
            for path, objects in (("nodes", nodes), ("namespaces/lab/pods", [*tolerant, pod("lab/last", "gpu-1999")])):
                list(threads.map(lambda each, path=path: cluster.api.request("POST", f"/api/v1/{path}", each), objects))
        after = KubeClient.local(cluster.layout.admin_kubeconfig)
        read_cluster(after, "lab")
        # 2,001 nodes are 5 pages of 500, and 3,000 pods are 6.
        assert after.calls == before.calls + 4 + 5
        printed = gpuyard(cluster.user("reader"), "adopt", "--context", "lab").stdout
        assert yaml.safe_load(printed)["config"]["gpuyard:cluster"]["pools"]["h100"]["nodes"] == 2000
        assert "do not tolerate nvidia.com/gpu=true:NoSchedule: lab/last." in printed
