"""The conflicts between a stack and a cluster that others use, on the real API server."""

import json
import subprocess

import pytest
import yaml

from gpuyard.kube.client import KubeClient
from gpuyard.operations.conflicts import footprint_of
from gpuyard.policies.adoption.conflicts import conflicts
from gpuyard.policies.adoption.taints import shut_out
from gpuyard.policies.review import review
from gpuyard.sandbox.cluster.crds import chart_crds
from gpuyard.sandbox.environment import environment
from gpuyard.spec.taints import Taint
from support.adoption import GPU, KUEUE, body, cluster_queue, flavor, quota
from support.pods import asking, pod
from support.sandbox_fixtures import eventually
from support.scientist import GPUYARD
from support.stacks import edited
from support.tenancy import as_user, install_crds

pytestmark = pytest.mark.sandbox

TOLERATES = [{"key": GPU, "operator": "Exists"}]
ON_HOST = {"name": "logs", "hostPath": {"path": "/var/log"}}
THEIRS = [
    *(body("v1", "Node", name, labels={"card": "a100", "rack": "7"}) for name in ("a-1", "a-2")),
    body("v1", "Node", "fenced", labels={"card": "l4"}, spec={"taints": [{"key": GPU, "effect": "NoSchedule"}]}),
    body("v1", "Node", "plain"),
    *(body("v1", "Namespace", name) for name in ("vision", "quiet", "infra")),
    body("v1", "Namespace", "strict", labels={"pod-security.kubernetes.io/enforce": "restricted"}),
    body(
        "v1",
        "Service",
        "demo",
        "vision",
        spec={"type": "NodePort", "selector": {"app": "demo"}, "ports": [{"port": 80}]},
    ),
    body("v1", "Service", "unused", "vision", spec={"selector": {"app": "gone"}, "ports": [{"port": 80}]}),
    body("v1", "ServiceAccount", "inference", "infra"),
    body("v1", "LimitRange", "gpuyard", "infra", spec={"limits": []}),
    body("scheduling.k8s.io/v1", "PriorityClass", "urgent", value=5),
    flavor("a100s", {"card": "a100"}),
    flavor("l4s", {"card": "l4"}),
    cluster_queue("old", quota("a100s", 5)),
    cluster_queue("stopped", quota("a100s", 3), stopPolicy="Hold", cohortName="idle"),
    cluster_queue("borrower", quota("l4s", 0), cohortName="lab"),
    body(KUEUE, "Cohort", "idle", spec=quota("a100s", 2)),
    body(KUEUE, "Cohort", "lab", spec={"parentName": "campus"}),
    body(KUEUE, "Cohort", "campus", spec=quota("l4s", 1)),
]
PODS = [
    pod(asking(GPU), name="train", nodeName="a-1"),
    pod(asking(GPU), name="polite", nodeName="a-2", tolerations=TOLERATES),
    pod(asking(GPU, 99), name="waiting", nodeSelector={"card": "a100"}),
    pod({"image": "python:latest"}, name="demo", nodeName="plain", metadata={"labels": {"app": "demo"}}),
    pod(name="shipper", nodeName="plain", volumes=[ON_HOST]),
    pod(name="exporter", team="infra", nodeName="a-2"),
    pod(name="already-fenced", team="infra", nodeName="fenced"),
    pod(name="done", team="infra", nodeName="a-1"),
]


@pytest.fixture(scope="module")
def api(control_plane):
    api = KubeClient.local(control_plane.admin_kubeconfig)
    install_crds(api, chart_crds("kueue", None))
    for each in THEIRS:
        api.apply(each, "kubectl")
    for each in PODS:
        eventually(
            lambda at=each["metadata"]["namespace"]: api.find(f"/api/v1/namespaces/{at}/serviceaccounts/default")
        )
        api.apply(each, "kubectl")
    api.merge("/api/v1/namespaces/infra/pods/done/status", {"status": {"phase": "Succeeded"}})
    return api


def document(edits):
    cluster = {
        "name": "lab",
        "existing": {"context": "sandbox", "distribution": "kubeadm", "installed": ["gpu-operator", "kueue"]},
        "monitoring": {"enabled": False},
    }
    return edited({"config": {"gpuyard:cluster": cluster}}, edits)


def footprint(edits):
    result = review(document(edits)["config"]["gpuyard:cluster"], None)
    assert result.cluster, result.findings
    return footprint_of(result.cluster)


def found(api, edits, rule=None):
    return [each for each in conflicts(api, footprint(edits)) if rule in (None, each.rule)]


def pool(**keys):
    hardware = {"gpu": "A100-SXM-40GB", "gpus": 4, "cpu": 64, "memory": "512Gi"}
    keys = {"hardware": hardware, "nodes": 2, "selector": {"card": "a100"}} | keys
    return {"pools.gpu": {key: value for key, value in keys.items() if value is not None}}


def team(name, **keys):
    return {f"teams.{name}": {"groups": {"people": "scientist"}} | keys}


def test_a_stack_that_touches_nobody_has_no_conflict(api):
    assert found(api, pool(tainted=False) | team("new") | team("quiet", adopt=True)) == []


@pytest.mark.parametrize("nodes", [{}, {"selector": None, "nodes": ["a-1", "a-2"]}], ids=["by label", "by name"])
def test_a_new_taint_names_the_running_and_waiting_pods_that_do_not_tolerate_it(api, nodes):
    (finding,) = found(api, pool(**nodes))
    assert (finding.rule, finding.severity, finding.path) == ("adoption-taint", "error", "pools.gpu")
    assert ": infra/exporter, vision/train, vision/waiting. Their replacements" in finding.message


def test_a_taint_that_a_node_has_already_shuts_nobody_out(api):
    assert found(api, pool(selector={"card": "l4"}, nodes=1)) == []


def test_a_taint_that_evicts_says_so_and_one_that_only_prefers_is_no_conflict(api):
    (finding,) = found(api, pool(tainted=False, taints=["mine:NoExecute", "rather:PreferNoSchedule"]))
    assert "mine:NoExecute" in finding.message and "vision/polite" in finding.message and "evicted" in finding.message


def test_the_taint_of_untested_nodes_counts(api):
    (finding,) = found(api, pool(tainted=False) | {"health": True, "monitoring": None}, "adoption-taint")
    assert "until the health controller has tested them" in finding.message


@pytest.mark.parametrize(
    ("toleration", "taint", "tolerated"),
    [
        ({"operator": "Exists"}, "a=b:NoExecute", True),
        ({"key": "a", "value": "b"}, "a=b:NoSchedule", True),
        ({"key": "a", "value": "c"}, "a=b:NoSchedule", False),
        ({"key": "a"}, "a:NoSchedule", True),
        ({"key": "a", "operator": "Exists", "effect": "NoExecute"}, "a:NoSchedule", False),
        ({"key": "a", "operator": "Exists", "tolerationSeconds": 60}, "a:NoExecute", False),
    ],
)
def test_a_toleration_matches_as_in_kubernetes(toleration, taint, tolerated):
    assert (not shut_out([pod(tolerations=[toleration])], [Taint.model_validate(taint)])) == tolerated


def test_a_label_that_would_be_overwritten_is_named(api):
    (finding,) = found(api, pool(tainted=False, labels={"rack": "8", "hall": "b"}))
    assert finding.rule == "adoption-label" and "rack would change from '7' to '8' on a-1, a-2" in finding.message


def test_only_queues_that_admit_jobs_to_the_same_nodes_promise_its_gpus(api):
    (finding,) = found(api, pool(tainted=False) | team("new", quota={"gpu": 1}))
    assert (finding.rule, finding.severity) == ("adoption-queue", "error")
    assert f"too: the ClusterQueue old (5 {GPU})." in finding.message


def test_a_cohort_promises_its_quota_through_any_queue_below_it(api):
    (finding,) = found(api, pool(selector={"card": "l4"}, nodes=1) | team("new", quota={"gpu": 1}))
    assert f"too: the Cohort campus (1 {GPU})." in finding.message


@pytest.mark.parametrize(
    ("teams", "text"),
    [(team("quiet"), "Set `adopt: true`"), (team("quite", adopt=True), "Did you mean quiet?")],
)
def test_adopt_must_agree_with_the_namespace(api, teams, text):
    (finding,) = found(api, teams)
    assert finding.rule == "adoption-namespace" and text in finding.fix


def test_taken_names_are_found_in_and_outside_namespaces(api):
    edits = team("infra", adopt=True) | {"queues.priorities": {"urgent": 7}}
    assert [each.message for each in found(api, edits, "adoption-object")] == [
        "gpuyard would create a PriorityClass whose name is taken: urgent.",
        "gpuyard would create a LimitRange whose name is taken: infra/gpuyard.",
    ]


def test_an_operator_that_runs_elsewhere_is_not_installed_again(api):
    labels = {"app": "ray"}
    container = {"name": "main", "image": "quay.io/kuberay/operator:v1.4.0"}
    template = {"metadata": {"labels": labels}, "spec": {"containers": [container]}}
    spec = {"replicas": 1, "selector": {"matchLabels": labels}, "template": template}
    api.apply(body("apps/v1", "Deployment", "ray", "default", spec=spec), "kubectl")
    (finding,) = found(api, {"operators.ray": True}, "adoption-addon")
    assert "runs ray already in the namespace default" in finding.message


@pytest.mark.parametrize(
    ("needed", "text"), [("kueue.x-k8s.io/v9", f"serves {KUEUE}, but not"), ("kueue.example/v1", "has no Kueue")]
)
def test_the_clusters_own_kueue_must_serve_the_version_that_the_stack_needs(api, needed, text):
    (finding,) = conflicts(api, footprint({}).model_copy(update={"own_kueue_api": needed}))
    assert text in finding.message


@pytest.mark.parametrize(("mode", "severity"), [("enforce", "error"), ("warn", "warning")])
def test_a_teams_rules_name_each_pod_and_service_that_they_would_shut_out(api, mode, severity):
    findings = found(api, team("vision", adopt=True, admission=mode, network=mode))
    assert {each.severity for each in findings} == {severity}
    texts = [f"{each.message} {each.fix}" for each in findings]
    expected = [
        ("vision/demo.", "python:latest is not pinned"),
        ("vision/shipper.", "The volume logs has a type"),
        ("vision/polite, vision/train, vision/waiting.", f"{GPU} can be requested only through a queue"),
        ("Pod Security (baseline)", "shipper: hostPath volumes"),
        ("ResourceQuota", "services.nodeports (limit 0)"),
        ("deny all egress", "vision/demo, vision/polite, vision/shipper, vision/train, vision/waiting."),
        ("deny all ingress", "these Services: demo."),
    ]
    assert len(texts) == len(expected)
    for parts in expected:
        assert any(all(part in text for part in parts) for text in texts), (parts, texts)


def test_listing_the_peers_even_as_none_settles_the_network(api):
    assert found(api, team("vision", adopt=True, egress=[], ingress=[]), "adoption-network") == []


def test_a_stricter_pod_security_level_is_not_lowered_unseen(api):
    (finding,) = found(api, team("strict", adopt=True))
    assert "would be lowered to baseline" in finding.message
    assert found(api, team("strict", adopt=True, podSecurity="restricted")) == []


def test_the_checks_change_nothing(api):
    before = api.items("/api/v1/namespaces")
    assert found(api, pool() | team("vision", adopt=True))
    assert api.items("/api/v1/namespaces") == before


def test_a_role_that_may_not_read_is_told_what_was_not_checked(api, control_plane):
    findings = conflicts(as_user(control_plane, "nobody"), footprint(pool()))
    assert {(each.rule, each.severity) for each in findings} == {("not-checked", "warning")}
    assert any("over taints" in each.message and "nodes is forbidden" in each.message for each in findings)


def test_check_online_reports_conflicts_at_their_lines_unless_they_are_waived(api, control_plane, tmp_path):
    def check(edits):
        (file := tmp_path / "Pulumi.lab.yaml").write_text(yaml.safe_dump(document(pool() | team("quiet") | edits)))
        command = [GPUYARD, "check", file, "--online", "--json"]
        result = subprocess.run(command, env=environment(control_plane), capture_output=True, text=True)
        errors = [each for each in json.loads(result.stdout)["findings"] if each["severity"] == "error"]
        assert all(each["line"] for each in errors)
        return result.returncode, [each["rule"] for each in errors]

    assert check({}) == (1, ["adoption-taint", "adoption-namespace"])
    assert check({"teams.quiet.adopt": True, "waivers": {"adoption-taint": "Those jobs end tonight."}}) == (0, [])
    assert check({"waivers": {"adoption-namespace": "It is empty."}}) == (1, ["waiver"])
