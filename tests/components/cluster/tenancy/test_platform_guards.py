"""What a team cannot take from the platform, other teams or its own engineers, on the real API server."""

import pytest

from gpuyard.spec.addons.chart import merged
from support.pods import IMAGE, asking, pod, wrapped
from support.sandbox_fixtures import eventually
from support.tenancy import User, refusal

pytestmark = pytest.mark.sandbox

KINDS = ("Pod", "Job", "CronJob", "Deployment", "StatefulSet")
HOME = "/api/v1/namespaces/vision"
PRIORITY = "kueue.x-k8s.io/priority-class"


@pytest.fixture(scope="module")
def scientist(admin):
    return User(admin, "sam", "scientists")


@pytest.fixture(scope="module")
def engineer(admin):
    return User(admin, "ann", "engineers")


def beside_a_gpu(helper, where="containers", **spec):
    body = pod(asking("nvidia.com/gpu"), **spec)
    body["spec"].setdefault(where, []).append({"name": "side", "image": IMAGE, **helper})
    return wrapped("Job", body, "dgx")


@pytest.mark.parametrize("runtime", ["nvidia", "nvidia-cdi", "nvidia-legacy"])
@pytest.mark.parametrize("where", ["containers", "initContainers"])
@pytest.mark.parametrize("helper", [{}, asking("nvidia.com/gpu", 0)])
def test_under_nvidias_runtime_a_container_without_a_gpu_is_refused(scientist, runtime, where, helper):
    problem = scientist.refusal(beside_a_gpu(helper, where, runtimeClassName=runtime))
    assert "the container side could see other pods' GPUs" in problem


def test_it_is_accepted_once_it_hides_the_gpus_asks_for_one_or_leaves_that_runtime(scientist):
    hidden = {"env": [{"name": "NVIDIA_VISIBLE_DEVICES", "value": "void"}]}
    bodies = [beside_a_gpu(helper, runtimeClassName="nvidia") for helper in (hidden, asking("nvidia.com/gpu"))]
    bodies += [beside_a_gpu({}), beside_a_gpu({}, runtimeClassName="gvisor")]
    assert [scientist.refusal(body) for body in bodies] == [""] * 4


def many(kind, count, container=None, queue=None, **spec):
    counts = {"parallelism": count, "completions": count}
    sizes = {"Job": counts, "CronJob": {"jobTemplate": {"spec": counts}}}
    return merged(wrapped(kind, pod(container, **spec), queue), {"spec": sizes.get(kind, {"replicas": count})})


@pytest.mark.parametrize("kind", KINDS[1:])
def test_many_pods_need_a_queue(engineer, kind):
    problem = engineer.refusal(many(kind, 33))
    assert "at most 32 pods at once (the team's limits.unqueuedPods)" in problem
    assert "This team's pools: claims, cpu, dgx, infer." in problem
    assert "at most 32 pods" in engineer.refusal(many(kind, 33, nodeSelector={"gpuyard.io/pool": "system"}))
    assert engineer.refusal(many(kind, 32)) == engineer.refusal(many(kind, 100, queue="cpu")) == ""


@pytest.mark.parametrize(
    ("resources", "fits", "reason"),
    [
        ({"requests": {"cpu": "1600m"}}, 10, "at most 16 CPUs"),
        ({"limits": {"cpu": 4}}, 4, "at most 16 CPUs"),
        ({"requests": {"memory": "8Gi"}}, 8, "at most 64Gi of memory"),
    ],
)
def test_an_unqueued_job_keeps_to_the_teams_limits(scientist, resources, fits, reason):
    assert scientist.refusal(many("Job", fits, {"resources": resources})) == ""
    assert reason in scientist.refusal(many("Job", fits + 1, {"resources": resources}))


def test_only_the_pods_that_run_at_once_count(scientist):
    for counts in ({"parallelism": 2}, {"completions": 2}):
        assert scientist.refusal(merged(many("Job", 1000), {"spec": counts})) == ""


def test_an_unqueued_job_cannot_grow_past_the_limit(admin, scientist):
    job = scientist.create(merged(wrapped("Job", pod(name="growing")), {"spec": {"completions": 100}}))
    assert "at most 32 pods" in refusal(lambda: scientist.merge(admin.path(job), {"spec": {"parallelism": 33}}))
    scientist.merge(admin.path(job), {"spec": {"parallelism": 32}})


def test_an_operators_job_is_not_taken_for_an_unqueued_one(admin):
    assert User(admin, "system:serviceaccount:gangs:controller", "system:masters").refusal(many("Job", 100)) == ""


def apart(**term):
    term |= {"topologyKey": "topology.kubernetes.io/zone", "labelSelector": {}}
    return pod(affinity={"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}})


IN_THE_WAY = {
    "long grace": (pod(terminationGracePeriodSeconds=601), "may be at most 600"),
    "control plane": (
        pod(tolerations=[{"key": "node-role.kubernetes.io/control-plane", "operator": "Exists"}]),
        "are the platform's",
    ),
    "away from a namespace": (apart(namespaces=["monitoring"]), "across namespaces"),
    "away from all": (apart(namespaceSelector={}), "across namespaces"),
}


@pytest.mark.parametrize("case", IN_THE_WAY)
def test_a_pod_that_would_keep_platform_pods_from_being_scheduled_is_refused(engineer, case):
    body, reason = IN_THE_WAY[case]
    for kind in KINDS:
        assert reason in engineer.refusal(wrapped(kind, body)), kind


def test_a_teams_pods_may_keep_apart_from_each_other(engineer):
    assert engineer.refusal(apart()) == engineer.refusal(apart(namespaces=["vision"])) == ""


def test_no_role_may_use_the_platforms_priority(engineer):
    body = wrapped("Deployment", pod(priorityClassName="gpuyard-platform-mlflow"))
    assert "would evict other teams' pods" in engineer.refusal(body)


def with_priority(name):
    template = {"spec": pod(priorityClassName=name)["spec"]}
    labelled = {"metadata": {"labels": {PRIORITY: name}}}
    jobs = {"replicatedJobs": [{"template": {"spec": {"template": template}}}]}
    ray = {"workerGroupSpecs": [{"template": template}]}
    gang = {"apiVersion": "lab.example/v1", "kind": "Gang", "spec": {}}
    gang["metadata"] = {"name": "probe", "namespace": "vision", "labels": {"kueue.x-k8s.io/queue-name": "dgx"}}
    # As JobSet, TrainingRuntime, RayCluster, RayJob and Volcano's Job keep their templates.
    shapes = [jobs, {"template": {"spec": jobs}}, ray, {"rayClusterSpec": {"headGroupSpec": {"template": template}}}]
    shapes += [{"submitterPodTemplate": template}, {"tasks": [{"template": template}]}]
    return [
        *(wrapped(kind, pod(priorityClassName=name)) for kind in KINDS[:3]),
        *(wrapped(kind, pod(metadata=labelled["metadata"])) for kind in KINDS[:3]),
        merged(wrapped("Job", pod(), "dgx"), labelled),
        merged(wrapped("CronJob", pod(), "dgx"), {"spec": {"jobTemplate": labelled}}),
        merged(gang, labelled),
        *(gang | {"spec": shape} for shape in shapes),
    ]


def test_the_priority_of_production_is_for_engineers(scientist, engineer):
    for body in with_priority("production-inference"):
        problem = scientist.refusal(body)
        assert "is for the team's engineers" in problem, body
        assert "Use one of: development, training-high, training-standard." in problem
        assert engineer.refusal(body) == ""
    assert {scientist.refusal(body) for body in with_priority("training-high")} == {""}


def test_a_scientist_cannot_raise_a_waiting_job_to_it(admin, scientist):
    job = scientist.create(merged(wrapped("Job", pod(name="raised"), "dgx"), {"spec": {"suspend": True}}))
    patch = {"metadata": {"labels": {PRIORITY: "production-inference"}}}
    assert "is for the team's engineers" in refusal(lambda: scientist.merge(admin.path(job), patch))


def test_a_scientist_may_lift_a_jobs_time_limit(admin, scientist):
    job = merged(wrapped("Job", pod(name="limited"), "dgx"), {"spec": {"activeDeadlineSeconds": 604800}})
    path = admin.path(scientist.create(job))
    scientist.merge(path, {"spec": {"activeDeadlineSeconds": None}})
    assert "activeDeadlineSeconds" not in admin.find(path)["spec"]


def claim(size):
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": size}}}
    metadata = {"name": "big", "namespace": "vision"}
    return {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": metadata, "spec": spec}


def test_a_team_may_claim_two_tebibytes_beside_its_shared_stores(scientist):
    assert scientist.refusal(claim("2Ti")) == ""
    for size in ("2049Gi", "60Ti"):
        eventually(lambda size=size: "exceeded quota" in scientist.refusal(claim(size)))


def test_only_an_administrator_changes_what_gpuyard_declares_in_the_namespace(admin, scientist, engineer):
    for user, path in ((scientist, f"{HOME}/configmaps/gpuyard"), (engineer, f"{HOME}/services/gpuyard-ranks")):
        attempts = [
            lambda user=user, path=path: user.delete(path),
            lambda user=user, path=path: user.delete(path.rpartition("/")[0]),
            lambda user=user, path=path: user.merge(path, {"metadata": {"labels": None}}),
        ]
        for attempt in attempts:
            assert "comes from the cluster's stack file" in refusal(attempt)
        admin.delete(path, dryRun=["All"])
    own = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "own", "namespace": "vision"}}
    scientist.delete(admin.path(scientist.create(own)))
