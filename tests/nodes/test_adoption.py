"""A cluster in use is adopted and released, with the commands of the manual. The fixture runs them; the tests read."""

import json
import subprocess
from types import SimpleNamespace

import pytest
import yaml

from gpuyard.sandbox.environment import environment
from gpuyard.validation.report import collect
from support.nodes import owners, preinstalled
from support.nodes.lab import SLEEP
from support.sandbox_fixtures import eventually, kubectl, project
from support.scientist import GPUYARD

pytestmark = pytest.mark.nodes


def objects(layout):
    """Every object but Events by its name, with the labels, annotations and spec of those that gpuyard may touch."""
    kinds = kubectl(layout, "api-resources", "--verbs=list,delete", "--output=name").stdout.split()
    listed = ",".join(kind for kind in kinds if not kind.startswith("events"))
    found = {}
    for each in json.loads(kubectl(layout, "get", listed, "--all-namespaces", "--output=json").stdout)["items"]:
        metadata = each["metadata"]
        state = [metadata["uid"], metadata.get("labels"), metadata.get("annotations"), each.get("spec")]
        whole = each["kind"] not in ("Lease", "Endpoints", "EndpointSlice")
        found[each["kind"], metadata.get("namespace"), metadata["name"]] = state if whole else None
    return found


def pods(api):
    return {
        pod["metadata"]["uid"]: (pod["status"]["phase"], [each["restartCount"] for each in statuses])
        for pod in api.items("/api/v1/pods")
        if (statuses := pod["status"].get("containerStatuses"))
    }


@pytest.fixture(scope="module")
def run(_lab, real_cluster, tmp_path_factory):
    if _lab.report:
        _lab.destroy()
    run, layout, api = SimpleNamespace(), real_cluster.layout, _lab.api
    file = tmp_path_factory.mktemp("adopted") / "Pulumi.adopted.yaml"

    def gpuyard(*arguments):
        return subprocess.run([GPUYARD, *arguments], env=environment(layout), capture_output=True, text=True)

    def pulumi(*arguments):
        options = {"cwd": stack.file.parent, "env": environment(layout), "capture_output": True, "text": True}
        return subprocess.run(["pulumi", *arguments], **options)

    def stop_policy(value):
        for name in owners.NAMESPACES:
            patch = json.dumps({"spec": {"stopPolicy": value}})
            kubectl(layout, "patch", "clusterqueue", name, "--type=merge", "--patch", patch)

    preinstalled.offer_disk(layout)
    with owners.in_use(real_cluster):
        run.calls_before = len(owners.calls(layout))
        run.before, run.pods_before = objects(layout), pods(api)
        run.adopt = gpuyard("adopt", "--context", "lab")
        assert run.adopt.returncode == 0, run.adopt.stderr
        print(run.adopt.stdout)
        file.write_text(run.adopt.stdout)
        run.check = gpuyard("check", file)
        stack = project(real_cluster, file, stack=file.parent.name)
        run.cluster = yaml.safe_load(run.adopt.stdout)["config"]["gpuyard:cluster"]
        (pool,) = (name for name, each in run.cluster["pools"].items() if "gpu" in each["hardware"])

        def at_once(cluster):
            cluster["pools"][pool].pop("tainted")
            cluster["teams"]["vision"] |= {"admission": "enforce", "network": "enforce"}
            cluster["teams"]["speech"] = {"groups": {"biologists": "scientist"}}

        printed = stack.file.read_text()
        stack.edit(at_once)
        run.at_once = pulumi("preview")
        stack.file.write_text(printed)
        run.after_preview = objects(layout)

        stop_policy("Hold")
        try:
            run.up = pulumi("up", "--yes")
            assert run.up.returncode == 0, run.up.stdout[-6000:]
            run.report = collect(layout.folder / "reports")
            run.online = gpuyard("check", file, "--online")
            run.pools = {
                each["metadata"]["name"]: each["metadata"]["labels"].get("gpuyard.io/pool")
                for each in api.items("/api/v1/nodes")
            }
            run.pool = pool

            where = ["--team=speech", "--context=lab"]
            job = gpuyard("job", "new", "--submit", *where, f"--pool={pool}", *SLEEP[1:])
            assert job.returncode == 0, job.stderr
            mine = {"labelSelector": "gpuyard.io/workload=new", "fieldSelector": "status.phase=Running"}
            eventually(lambda: api.items("/api/v1/namespaces/speech/pods", **mine))
            run.too_soon = pulumi("destroy", "--yes")
            run.spared = api.items("/api/v1/namespaces/speech/pods", **mine)
        finally:
            kubectl(layout, "delete", "job", "new", "--namespace=speech", "--ignore-not-found", "--cascade=foreground")
            run.destroy = pulumi("destroy", "--yes")
        stop_policy("None")
        run.after, run.pods_after, run.calls = objects(layout), pods(api), owners.calls(layout)
    return run


def test_adopt_prints_the_pool_the_namespaces_and_their_quota_and_check_is_clean(run):
    assert run.cluster["pools"][run.pool]["hardware"]["gpu"] == "L4"
    assert {name: team["quota"] for name, team in run.cluster["teams"].items()} == {
        name: {run.pool: 1} for name in owners.NAMESPACES
    }
    assert run.check.returncode == 0 and "no errors, no warnings" in run.check.stdout, run.check.stdout


def test_the_preview_of_a_file_that_enforces_at_once_names_every_conflict_and_changes_nothing(run):
    assert run.at_once.returncode
    for text in (
        "The namespace speech exists",
        "shuts out these pods: speech/shipper-",
        "vision/train-",
        "the ClusterQueue speech (1 nvidia.com/gpu), the ClusterQueue vision (1 nvidia.com/gpu)",
        "nvidia.com/gpu can be requested only through a queue",
        "deny all egress",
    ):
        assert text in run.at_once.stdout, run.at_once.stdout
    assert run.after_preview == run.before


def test_the_printed_file_deploys_and_its_idle_node_is_validated(run):
    assert run.pools == {"system-01": None, "gpu-01": run.pool, "gpu-02": run.pool}
    assert run.report.faulty_nodes == [] and not [each for each in run.report.checks if each.status == "failed"]
    assert {"matmul", "queue"} <= {each.check for each in run.report.checks if each.status == "passed"}
    assert run.online.returncode == 0, run.online.stdout


def test_destroy_stops_at_a_job_in_gpuyards_queue_and_does_not_end_it(run):
    assert run.too_soon.returncode and "still used by: Job new" in run.too_soon.stdout, run.too_soon.stdout
    assert run.spared


def test_no_pod_that_ran_was_disturbed_and_no_connection_was_cut(run):
    assert len(run.pods_before) >= 8 and run.pods_after == run.pods_before
    assert set(run.calls[run.calls_before :]) == {"ok"}


def test_after_destroy_the_cluster_is_as_it_was(run):
    assert run.destroy.returncode == 0, run.destroy.stdout
    assert run.after == run.before
