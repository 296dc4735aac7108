"""No way to a pool but through its queue, on the real API server and its real Job controller.

No Kueue runs here. What only Kueue may write, a test writes under the name of Kueue's service account.
"""

import pytest

from gpuyard.spec.addons.chart import merged
from support.pods import IMAGE, QUEUE, asking, pod, wrapped
from support.sandbox_fixtures import eventually
from support.tenancy import User, refusal

pytestmark = pytest.mark.sandbox

TEMPLATE_KINDS = ("Job", "CronJob", "Deployment", "StatefulSet")
GPU = asking("nvidia.com/gpu")
GATE = [{"name": "kueue.x-k8s.io/admission"}]
TOLERATION = {"key": "nvidia.com/gpu", "operator": "Exists"}
MARK = {"kueue.x-k8s.io/local-queue-name": "dgx"}
ADMISSION = {
    "metadata": {"labels": MARK},
    "spec": {"nodeSelector": {"gpuyard.io/pool": "dgx"}, "tolerations": [TOLERATION]},
}
WHICH_LABEL = f"Add the label {QUEUE}: POOL"


def owned_by(kind):
    return {"ownerReferences": [{"apiVersion": "batch/v1", "kind": kind, "name": "a", "uid": "a", "controller": True}]}


def controller(admin, account):
    """A service account with every RBAC right, so that only admission can refuse it."""
    name = f"system:serviceaccount:{account}"
    body = {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRoleBinding", "metadata": {"name": account}}
    role = {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "cluster-admin"}
    admin.apply(body | {"roleRef": role, "subjects": [{"kind": "User", "name": name}]}, "test")
    user = User(admin, name)
    eventually(lambda: user.may("create", "pods", "vision"))
    return user


@pytest.fixture(scope="module")
def engineer(admin):
    return User(admin, "ann", "engineers")


@pytest.fixture(scope="module")
def kueue(admin):
    return controller(admin, "kueue-system:kueue-controller-manager")


def pods_of(admin, label):
    return admin.request("GET", "/api/v1/namespaces/vision/pods", labelSelector=label)["items"]


UNQUEUED = {
    "GPU": pod(GPU),
    "GPU with its own toleration": pod(GPU, tolerations=[TOLERATION]),
    "GPU in an init container": pod(initContainers=[{"name": "init", "image": IMAGE, **GPU}]),
    "share": pod(asking("nvidia.com/gpu.shared")),
    "slice": pod(asking("nvidia.com/mig-1g.10gb")),
    "EFA": pod(asking("vpc.amazonaws.com/efa")),
    "RDMA": pod(asking("rdma/dgx")),
    "claim": pod(resourceClaims=[{"name": "gpu", "resourceClaimTemplateName": "gpu"}]),
    "device class": pod(asking("deviceclass.resource.kubernetes.io/gpu.nvidia.com")),
    "toleration alone": pod(tolerations=[TOLERATION]),
    "toleration of all": pod(tolerations=[{"operator": "Exists"}]),
    "toleration of all NoSchedule": pod(tolerations=[{"operator": "Exists", "effect": "NoSchedule"}]),
    "toleration of a CPU pool": pod(tolerations=[{"key": "gpuyard.io/queued", "value": "true"}]),
    "nodeName": pod(nodeName="dgx-01"),
    "fabric's network": pod(metadata={"annotations": {"k8s.v1.cni.cncf.io/networks": "default/dgx"}}),
    "own gate": pod(GPU, schedulingGates=GATE),
    "forged admission": merged(pod(GPU), ADMISSION),
    "forged admission and owner": merged(pod(GPU, metadata=owned_by("Job")), ADMISSION),
}


@pytest.mark.parametrize("case", UNQUEUED)
def test_without_a_queue_nothing_reaches_a_pool_and_the_refusal_names_the_label(engineer, case):
    for kind in ("Pod", *TEMPLATE_KINDS):
        reason = engineer.refusal(wrapped(kind, UNQUEUED[case]))
        assert WHICH_LABEL in reason and "This team's pools: claims, cpu, dgx, infer." in reason, kind


@pytest.mark.parametrize(
    ("queue", "body"),
    [
        ("dgx", pod(asking("nvidia.com/gpu", 8), terminationGracePeriodSeconds=600)),
        ("dgx", pod({"resources": {"limits": {"nvidia.com/gpu": "8", "rdma/dgx": "1"}}})),
        ("dgx", pod(GPU, tolerations=[TOLERATION])),
        ("infer", pod(asking("nvidia.com/gpu.shared"))),
        ("claims", UNQUEUED["claim"]),
        ("cpu", pod()),
    ],
)
def test_one_label_is_enough(engineer, queue, body):
    assert {kind: engineer.refusal(wrapped(kind, body, queue)) for kind in TEMPLATE_KINDS} == dict.fromkeys(
        TEMPLATE_KINDS, ""
    )
    assert engineer.refusal(merged(wrapped("Pod", body, queue), {"spec": {"schedulingGates": GATE}})) == ""


@pytest.mark.parametrize(
    ("queue", "body", "reason"),
    [
        ("train", pod(GPU), "no queue train. Set kueue.x-k8s.io/queue-name to one of its pools: claims, cpu, dgx"),
        (
            "infer",
            pod(GPU),
            "infer has no nvidia.com/gpu, so this would wait for ever. It offers: nvidia.com/gpu.shared",
        ),
        ("cpu", pod(GPU), "It offers: no devices"),
        ("dgx", UNQUEUED["claim"], "dgx has no resourceClaims"),
        ("dgx", pod(GPU, nodeName="dgx-01"), "nodeName would bypass"),
        ("dgx", pod(GPU, terminationGracePeriodSeconds=601), "at most 600"),
        ("dgx", merged(pod(GPU), ADMISSION), "Only Kueue may set kueue.x-k8s.io/local-queue-name"),
        ("dgx", pod(GPU, metadata={"labels": {"kueue.x-k8s.io/pod-group-name": "a"}}), "Only Kueue may set"),
        ("dgx", pod(GPU, metadata={"annotations": {"kueue.x-k8s.io/prebuilt-workload-name": "a"}}), "Only Kueue"),
    ],
)
def test_a_workload_with_the_queue_label_must_still_pass_the_other_checks(engineer, queue, body, reason):
    for kind in TEMPLATE_KINDS:
        assert reason in engineer.refusal(wrapped(kind, body, queue)), kind


def test_a_team_cannot_name_a_pool_that_only_another_has(admin):
    job = wrapped("Job", pod(asking("nvidia.com/gpu.shared"), team="language"), "infer")
    assert "no queue infer" in User(admin, "bo", "linguists").refusal(job)


def test_a_job_cannot_use_the_admission_of_another(engineer):
    job = wrapped("Job", pod(GPU), "dgx")
    assert "its owner's admission" in engineer.refusal(merged(job, {"metadata": owned_by("Job")}))
    prebuilt = {"metadata": {"labels": {"kueue.x-k8s.io/prebuilt-workload-name": "a"}}}
    assert "Only Kueue may set" in engineer.refusal(merged(job, prebuilt))


def test_when_kueue_holds_nothing_back_a_labelled_pod_does_not_start(admin, engineer):
    assert "neither admitted it nor holds it" in engineer.refusal(wrapped("Pod", pod(GPU), "dgx"))

    engineer.create(wrapped("Job", pod(GPU, name="unheld", tolerations=[TOLERATION]), "dgx"))
    events = {"fieldSelector": "involvedObject.name=unheld,reason=FailedCreate"}
    found = eventually(lambda: admin.request("GET", "/api/v1/namespaces/vision/events", **events)["items"])
    assert "can be requested only through a queue" in found[0]["message"]
    assert pods_of(admin, "job-name=unheld") == []


def test_only_kueue_resumes_a_job_and_then_it_can_neither_grow_nor_leave(admin, engineer, kueue):
    job = merged(wrapped("Job", pod(GPU, name="admitted"), "dgx"), {"spec": {"suspend": True}})
    path = admin.path(engineer.create(job))

    def edit(patch):
        return refusal(lambda: engineer.merge(path, patch))

    assert "Only Kueue may resume" in edit({"spec": {"suspend": False}})
    assert "Only Kueue may set" in edit({"spec": {"template": ADMISSION}})
    kueue.merge(path, {"spec": {"suspend": False, "template": ADMISSION}})
    eventually(lambda: admin.find(path)["status"].get("active"))

    assert edit({"metadata": {"labels": {"note": "mine"}}}) == ""
    assert "cannot grow" in edit({"spec": {"parallelism": 2}})
    assert "cannot leave its queue" in edit({"metadata": {"labels": {QUEUE: "cpu"}}, "spec": {"suspend": True}})
    assert "cannot leave its queue" in edit({"metadata": {"labels": {QUEUE: None}}, "spec": {"suspend": True}})
    for options in ({}, {"propagationPolicy": "Orphan"}, {"orphanDependents": True}):
        assert "go on running" in refusal(lambda options=options: engineer.request("DELETE", path, options))
    all_jobs = path.rpartition("/")[0]
    assert "go on running" in refusal(lambda: engineer.request("DELETE", all_jobs, labelSelector="note=mine"))

    engineer.delete(path)
    eventually(lambda: pods_of(admin, "job-name=admitted") == [])


def test_a_waiting_pod_keeps_its_gate_until_it_is_admitted(admin, engineer, kueue):
    path = admin.path(engineer.create(wrapped("Pod", pod(GPU, name="waiting", schedulingGates=GATE), "dgx")))
    ungated = {"spec": {"schedulingGates": None}}

    # Not even with the right to edit pods, which no team's role has.
    assert "Only Kueue may lift" in refusal(lambda: admin.merge(path, merged(ungated, {"metadata": {"labels": MARK}})))
    assert "labels cannot be changed" in refusal(lambda: admin.merge(path, {"metadata": {"labels": {QUEUE: None}}}))
    tolerant = {"spec": {"tolerations": [*admin.find(path)["spec"]["tolerations"], TOLERATION]}}
    assert "cannot be added later" in refusal(lambda: admin.merge(path, tolerant))

    assert "until its queue admits it" in refusal(lambda: kueue.merge(path, ungated))
    assert "schedulingGates" not in kueue.merge(path, ungated | {"metadata": {"labels": MARK}})["spec"]


def test_a_stateful_set_s_pods_may_wait_before_kueue_names_their_queue(admin, engineer):
    path = admin.path(engineer.create(wrapped("StatefulSet", pod(GPU, name="set", schedulingGates=GATE), "dgx")))
    eventually(lambda: pods_of(admin, "app=set"))
    assert "go on running" in refusal(lambda: engineer.delete(path, propagationPolicy="Orphan"))
    engineer.request("DELETE", path)


def test_the_caps_leave_room_to_borrow_the_whole_pool(engineer):
    def asks(gpus):
        return engineer.refusal(wrapped("Pod", pod(asking("nvidia.com/gpu", gpus), schedulingGates=GATE), "dgx"))

    # The team is guaranteed 16 of the pool's 32.
    assert asks(32) == ""
    assert "exceeded quota" in asks(65)


def test_an_operator_s_kind_runs_only_through_a_queue(admin, engineer, kueue):
    bare = {"apiVersion": "lab.example/v1", "kind": "Gang", "metadata": {"name": "gang", "namespace": "vision"}}
    gang = merged(bare, {"metadata": {"labels": {QUEUE: "dgx"}}, "spec": {"suspend": True}})
    assert f"A Gang runs only through a queue. {WHICH_LABEL}" in engineer.refusal(bare)
    assert "that one's admission" in engineer.refusal(merged(gang, {"metadata": owned_by("Gang")}))

    path = admin.path(engineer.create(gang))
    assert "Only Kueue may resume" in refusal(lambda: engineer.merge(path, {"spec": {"suspend": False}}))
    kueue.merge(path, {"spec": {"suspend": False}})
    assert "go on running" in refusal(lambda: engineer.delete(path, propagationPolicy="Orphan"))


def test_only_a_named_operator_passes_on_kueues_admission_labels(admin):
    named, other = controller(admin, "gangs:controller"), controller(admin, "gangs:other")
    member = pod(GPU, metadata=owned_by("Gang"))
    assert named.refusal(merged(member, ADMISSION)) == named.refusal(wrapped("Job", pod(GPU))) == ""
    assert WHICH_LABEL in named.refusal(member)
    assert WHICH_LABEL in other.refusal(merged(member, ADMISSION))
    assert WHICH_LABEL in other.refusal(wrapped("Job", pod(GPU)))


def test_the_server_finds_no_type_error_in_any_policy(admin):
    def checked():
        found = admin.request("GET", "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies")["items"]
        return all("typeChecking" in each["status"] for each in found) and found

    assert {
        each["metadata"]["name"]: each["status"]["typeChecking"]
        for each in eventually(checked)
        if each["status"]["typeChecking"]
    } == {}
