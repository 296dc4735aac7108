"""What ends a job: a limit that its author chose, or under Pulumi an edit, and never a new version of gpuyard."""

import json
import re

import pytest

from gpuyard.sandbox.cluster.crds import _open_crd
from support.sandbox_fixtures import create_crds, kubectl, project, start_sandbox
from support.workloads import JOB, objects, placed

FORMS = {
    "plain": JOB,
    "sweep": JOB | {"sweep": {"lr": ["1", "2"]}},
    "elastic": JOB | {"nodes": {"min": 1, "max": 2}},
    **{name: JOB | {"nodes": 2, "launcher": name} for name in ("jobset", "trainer", "mpi", "ray")},
    "volcano": JOB | {"pool": "gangs", "nodes": 2},
}


@pytest.mark.parametrize("keys", [*FORMS.values(), JOB | {"schedule": "0 2 * * *"}])
def test_a_job_has_a_time_limit_only_if_it_names_one(keys):
    def limits(keys):
        return re.findall(r'"activeDeadlineSeconds": (\w+)', json.dumps(objects(keys)))

    assert (limits(keys), limits(keys | {"deadlineHours": 1.5})) == ([], ["5400"])


PROGRAM = """
import json, pulumi, pulumi_kubernetes
from gpuyard.components.workloads import TrainingJob
from gpuyard.components.workloads import job_pods
from gpuyard.spec.workloads import JobSpec
from gpuyard.spec.workloads.team_info import TeamInfo

if {older}:
    # Another version of gpuyard, which renders the same declarations differently.
    job_pods.deadline = lambda job: dict(activeDeadlineSeconds=604800)
    job_pods.UNDISTURBED = dict(older="true")
opts = pulumi.ResourceOptions(providers=[pulumi_kubernetes.Provider("lab", context="sandbox")])
for name, keys in json.loads({jobs!r}).items():
    TrainingJob(name, JobSpec.model_validate(keys), TeamInfo.model_validate_json({team!r}), opts)
"""
KINDS = {
    "jobset.x-k8s.io/v1alpha2": ["JobSet"],
    "trainer.kubeflow.org/v1alpha1": ["TrainJob", "TrainingRuntime"],
    "ray.io/v1": ["RayJob"],
    "batch.volcano.sh/v1alpha1": ["Job"],
}


@pytest.mark.sandbox
@pytest.mark.full
def test_a_new_version_restarts_no_form_of_job_and_an_edit_restarts_each():
    team = placed(JOB).team.model_dump_json(by_alias=True)
    with start_sandbox(aws=False) as sandbox:
        crds = [_open_crd(api, kind, namespaced=True) for api, kinds in KINDS.items() for kind in kinds]
        create_crds(sandbox.layout, crds)
        kubectl(sandbox.layout, "create", "namespace", "research")
        stack = project(sandbox)

        def declare(edit=None, older=False):
            jobs = json.dumps({name: keys | (edit or {}) for name, keys in FORMS.items()})
            stack.write_program(PROGRAM.format(older=older, jobs=jobs, team=team))

        def live():
            kinds = "jobs.batch,jobsets,trainjobs,trainingruntimes,rayjobs,jobs.batch.volcano.sh"
            items = json.loads(kubectl(sandbox.layout, "get", kinds, "-n", "research", "-o", "json").stdout)["items"]
            return {each["metadata"]["uid"]: each for each in items}

        def touched(update):
            return {(step.op, step.name) for step in update.changes if step.type.startswith("kubernetes:")}

        declare(older=True)
        stack.up()
        before = live()
        assert len(before) == len(FORMS) + 2

        declare()
        assert touched(stack.preview()) == set()
        update = stack.up()
        assert touched(update) == set()
        assert update.output.count("Its limit is 168 hours.") >= len(FORMS)
        # This key changes no manifest.
        declare({"keepHours": 1})
        assert touched(stack.up()) == set()
        assert live().keys() == before.keys()

        declare({"command": "python other.py"})
        assert {name for op, name in touched(stack.preview()) if "replace" in op} == FORMS.keys()
        assert "left as it was started" not in stack.up().output
        after = live()
        assert len(after) == len(before) and not after.keys() & before.keys()
        assert not re.search("activeDeadlineSeconds|older|train.py", json.dumps([*after.values()]))
        runtimes = {each["metadata"]["name"] for each in after.values() if each["kind"] == "TrainingRuntime"}
        assert {each["spec"]["runtimeRef"]["name"] for each in after.values() if each["kind"] == "TrainJob"} == runtimes
        assert stack.up().changes == []
