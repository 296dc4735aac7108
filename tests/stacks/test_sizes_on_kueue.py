"""Jobs in Karpenter pools of several sizes, through `gpuyard job`, the real Kueue and the real scheduler."""

import pytest
import yaml

from gpuyard.cli.stack import load_cluster
from gpuyard.kube.client import KubeClient
from gpuyard.operations.rehearsal.sandbox import sandbox_for
from support.sandbox_fixtures import eventually, project
from support.scientist import Member
from support.sizes import C7A, G5, keys

pytestmark = [pytest.mark.upstream, pytest.mark.long]

POOLS = {
    "g": {"provisioner": "karpenter", "instanceType": G5, "limits": {"gpus": 13}},
    "c": {"provisioner": "karpenter", "instanceType": C7A, "nodes": {"min": 0, "max": 2}},
}


def test_jobs_of_1_4_and_8_gpus_run_side_by_side_and_one_of_32_cpus_is_admitted(tmp_path):
    cluster = keys({}, pools=POOLS, monitoring=False, validation={"enabled": False})
    cluster["teams"]["lab"] |= {"groups": {"lab": "scientist"}, "quota": {"g": "100%", "c": "100%"}}
    file = tmp_path / "Pulumi.lab.yaml"
    file.write_text(yaml.safe_dump({"config": {"aws:region": "us-west-2", "gpuyard:cluster": cluster}}))
    with sandbox_for(load_cluster(file), upstream=True) as sandbox:
        project(sandbox, file).up()
        api = KubeClient.local(sandbox.layout.admin_kubeconfig)
        member = Member.impersonated(sandbox.layout, "lab")

        def submit(name, *options):
            member.run("job", name, "--submit", "--image=busybox:1.37", *options, "--", "sleep", "600")

        def instance_type_of(job):
            pods = api.items("/api/v1/namespaces/lab/pods", labelSelector=f"job-name={job}")
            node = next((pod["spec"].get("nodeName") for pod in pods), None)
            return node and api.find(f"/api/v1/nodes/{node}")["metadata"]["labels"]["node.kubernetes.io/instance-type"]

        def admission_of(job):
            workloads = api.items("/apis/kueue.x-k8s.io/v1beta2/namespaces/lab/workloads")
            own = (each for each in workloads if each["metadata"]["ownerReferences"][0]["name"] == job)
            conditions = (each for workload in own for each in workload.get("status", {}).get("conditions", []))
            return next((each for each in conditions if each["type"] == "QuotaReserved"), None)

        for gpus, kind in zip((8, 4, 1), reversed(G5), strict=True):
            submit(f"gpus-{gpus}", "--pool=g", f"--gpus={gpus}")
            assert eventually(lambda gpus=gpus: instance_type_of(f"gpus-{gpus}")) == kind
        submit("fourteenth", "--pool=g", "--gpus=1")
        assert "nvidia.com/gpu" in eventually(lambda: admission_of("fourteenth"))["message"]
        submit("cpus", "--pool=c", "--cpu=32")
        assert eventually(lambda: admission_of("cpus"))["status"] == "True"
