"""What a team may run and mount, on the real API server."""

import pytest

from gpuyard.components.adoption_guard import checks_teams_new_pods
from gpuyard.policies.adoption import cel
from support.pods import IMAGE, QUEUE, asking, pod, wrapped
from support.tenancy import User, refusal

pytestmark = pytest.mark.sandbox

KINDS = ("Pod", "Job", "CronJob", "Deployment", "StatefulSet")
DIGEST = "@sha256:" + "0" * 64


@pytest.fixture(scope="module")
def engineer(admin):
    return User(admin, "ann", "engineers")


def mounting(source, **mount):
    mounts = {"volumeMounts": [{"name": "data", "mountPath": "/data", **mount}]}
    return pod(mounts, volumes=[{"name": "data", **source}])


DATASETS = {"claimName": "datasets"}
ACCEPTED = {
    "plain": pod(),
    "short name": pod({"image": "python:3.12"}),
    "digest": pod({"image": f"ghcr.io/lab/train{DIGEST}"}),
    "latest, by digest": pod({"image": f"ghcr.io/lab/train:latest{DIGEST}"}),
    "wildcard registry": pod({"image": "123456789012.dkr.ecr.us-west-2.amazonaws.com/train:1"}),
    "shared memory": mounting({"emptyDir": {"medium": "Memory"}}),
    "read-only claim": mounting({"persistentVolumeClaim": DATASETS | {"readOnly": True}}),
    "read-only mount": mounting({"persistentVolumeClaim": DATASETS}, readOnly=True),
    "own claim": mounting({"persistentVolumeClaim": {"claimName": "scratch"}}),
    "a priority of ours": pod(priorityClassName="production-inference"),
    "hiding GPUs": pod({"env": [{"name": "NVIDIA_VISIBLE_DEVICES", "value": "void"}]}),
    "no GPUs": pod(asking("nvidia.com/gpu", 0)),
    "another toleration": pod(tolerations=[{"key": "node.kubernetes.io/not-ready", "operator": "Exists"}]),
}
REFUSED = {
    "other registry": (pod({"image": "quay.io/lab/train:1"}), "quay.io/lab/train:1 is not from a trusted registry"),
    "short name with an owner": (pod({"image": "someone/train:1"}), "docker.io/someone/train:1 is not from"),
    "longer host": (pod({"image": "nvcr.io.lab.example/train:1"}), "trusted registry"),
    "other port": (pod({"image": "nvcr.io:5000/train:1"}), "trusted registry"),
    "longer path": (pod({"image": "ghcr.io/laboratory/train:1"}), "trusted registry"),
    "wildcard across dots": (pod({"image": "1.dkr.ecr.a.b.amazonaws.com/train:1"}), "trusted registry"),
    "init container": (pod(initContainers=[{"name": "init", "image": "quay.io/lab/init:1"}]), "quay.io/lab/init:1"),
    "latest": (pod({"image": "nvcr.io/nvidia/pytorch:latest"}), "a tag other than latest"),
    "no tag": (pod({"image": "python"}), "The image docker.io/library/python is not pinned"),
    "inline NFS": (mounting({"nfs": {"server": "nas.lab.example", "path": "/"}}), "The volume data has a type that"),
    "inline CSI": (mounting({"csi": {"driver": "nfs.csi.k8s.io"}}), "The volume data has a type that"),
    "writing a read-only store": (mounting({"persistentVolumeClaim": DATASETS}), "may only read datasets"),
    "system priority": (pod(priorityClassName="system-node-critical"), "training-high"),
    "all GPUs": (pod({"env": [{"name": "NVIDIA_VISIBLE_DEVICES", "value": "all"}]}), "other pods' GPUs"),
    "CDI": (pod(metadata={"annotations": {"cdi.k8s.io/gpu": "nvidia.com/gpu=all"}}), "would bypass quota"),
}


@pytest.mark.parametrize("case", ACCEPTED)
def test_an_ordinary_pod_is_accepted_in_every_form(engineer, case):
    assert {kind: engineer.refusal(wrapped(kind, ACCEPTED[case])) for kind in KINDS} == dict.fromkeys(KINDS, "")


@pytest.mark.parametrize("case", REFUSED)
def test_a_refusal_comes_at_submission_and_says_why(engineer, case):
    body, reason = REFUSED[case]
    for kind in KINDS:
        assert reason in engineer.refusal(wrapped(kind, body)), kind


def test_a_container_gets_one_share(engineer):
    one, two = (wrapped("Job", pod(asking("nvidia.com/gpu.shared", count)), "infer") for count in (1, 2))
    assert engineer.refusal(one) == ""
    assert "may ask for one share" in engineer.refusal(two)


@pytest.mark.parametrize(
    "body",
    [
        pod({"securityContext": {"privileged": True}}),
        pod({"securityContext": {"capabilities": {"add": ["IPC_LOCK"]}}}),
        pod(hostNetwork=True),
        pod(hostPID=True),
        mounting({"hostPath": {"path": "/"}}),
    ],
)
def test_baseline_refuses_what_reaches_the_node(engineer, body):
    assert 'violates PodSecurity "baseline' in engineer.refusal(body)


def test_restricted_refuses_a_pod_that_may_be_root_and_warns_its_job(admin):
    linguist, plain = User(admin, "bo", "linguists"), pod(team="language")
    assert 'violates PodSecurity "restricted' in linguist.refusal(plain)
    assert linguist.refusal(wrapped("Job", plain)) == "" and "runAsNonRoot" in linguist.warnings
    context = {"runAsNonRoot": True, "allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}
    context["seccompProfile"] = {"type": "RuntimeDefault"}
    assert linguist.refusal(pod({"securityContext": context}, team="language")) == ""


def test_a_secret_in_the_environment_is_a_warning(engineer):
    assert engineer.refusal(pod({"envFrom": [{"secretRef": {"name": "token"}}]})) == ""
    assert "Mount Secrets as files" in engineer.warnings
    assert engineer.refusal(mounting({"secret": {"secretName": "token"}})) == engineer.warnings == ""


def test_a_debug_container_is_held_to_the_same_registries(admin, engineer):
    path = admin.path(engineer.create(pod(name="debugged")))

    def debug(image):
        patch = {"spec": {"ephemeralContainers": [{"name": "debug", "image": image}]}}
        return refusal(lambda: admin.merge(f"{path}/ephemeralcontainers", patch))

    assert "trusted registry" in debug("quay.io/lab/debug:1")
    assert debug(IMAGE) == ""


def test_a_pod_gets_small_requests_and_no_limits_or_token(engineer):
    spec = engineer.create(pod(serviceAccountName="training"), dryRun="All")["spec"]
    assert spec["containers"][0]["resources"] == {"requests": {"cpu": "100m", "memory": "128Mi"}}
    assert "volumes" not in spec


@pytest.mark.parametrize(
    ("spec", "reason"),
    [
        ({"externalIPs": ["192.0.2.1"]}, "capture other teams' traffic"),
        ({"type": "LoadBalancer"}, "exceeded quota"),
        ({"type": "NodePort"}, "exceeded quota"),
    ],
)
def test_a_service_stays_inside_the_cluster(engineer, spec, reason):
    service = {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web", "namespace": "vision"}}
    assert engineer.refusal(service | {"spec": {"ports": [{"port": 80}]}}) == ""
    assert reason in engineer.refusal(service | {"spec": {"ports": [{"port": 80}], **spec}})


def test_only_an_administrator_removes_the_claim_on_a_store(admin, engineer):
    claim = "/api/v1/namespaces/vision/persistentvolumeclaims/datasets"
    assert "stack file" in refusal(lambda: engineer.delete(claim))
    assert "stack file" in refusal(lambda: engineer.merge(claim, {"metadata": {"labels": None}}))
    admin.delete(claim, dryRun=["All"])


def test_namespaces_of_no_team_are_left_alone(admin):
    body = pod({"image": "quay.io/lab/train", **asking("nvidia.com/gpu")}, team="default", nodeName="dgx-01")
    assert User(admin, "admin", "system:masters").refusal(body) == ""


APART = {"requiredDuringSchedulingIgnoredDuringExecution": [{"topologyKey": "zone", "namespaceSelector": {}}]}
SHUT_OUT = {case: body for case, (body, _) in REFUSED.items()} | {
    "GPU without a queue": pod(asking("nvidia.com/gpu")),
    "somebody else's queue": pod(metadata={"labels": {QUEUE: "old"}}),
    "every taint": pod(tolerations=[{"operator": "Exists"}]),
    "the platform's taint": pod(tolerations=[{"key": "CriticalAddonsOnly", "operator": "Exists"}]),
    "a long grace period": pod(terminationGracePeriodSeconds=3600),
    "anti-affinity": pod(affinity={"podAntiAffinity": APART}),
}


@pytest.fixture(scope="module")
def policies(admin):
    installed = admin.items("/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies")
    return [each["spec"] for each in installed if checks_teams_new_pods(each["spec"])]


@pytest.mark.parametrize("case", [*ACCEPTED, *SHUT_OUT])
def test_the_previews_verdict_on_a_running_pod_is_the_api_servers_on_its_replacement(admin, policies, case):
    body = (ACCEPTED | SHUT_OUT)[case]
    theirs = User(admin, "system:kube-controller-manager", "system:masters").refusal(body)
    running = body | {"spec": body["spec"] | {"nodeName": "dgx-01"}}
    ours = cel.refusal(policies, running, admin.find("/api/v1/namespaces/vision"))
    assert bool(theirs) == bool(ours) == (case in SHUT_OUT)
    assert (ours or "") in theirs
