"""Releasing a namespace that is in use, on the real engine. The fixture runs the updates; each test reads one stage."""

from types import SimpleNamespace

import pytest

from gpuyard.kube.client import KubeClient
from gpuyard.sandbox.layout import Machine
from support.adoption import GPU, body
from support.pods import asking, pod
from support.sandbox_fixtures import eventually, project, start_sandbox
from support.tenancy import as_user

pytestmark = [pytest.mark.full, pytest.mark.long]

NAMESPACE = "/api/v1/namespaces/vision"
VISION = {"adopt": True, "admission": "warn", "network": "warn", "quota": {"gpu": 1}, "volumes": {"data": "write"}}
CLUSTER = {
    "name": "lab",
    "protect": False,
    "existing": {"context": "sandbox", "distribution": "kubeadm"},
    "monitoring": {"enabled": False},
    "validation": {"enabled": False},
    "pools": {"gpu": {"hardware": {"gpu": "L4", "gpus": 1, "cpu": 8, "memory": "32Gi"}, "nodes": ["gpu-1"]}},
    "storage": {"data": {"kind": "nfs", "server": "nfs.lab.example", "path": "/data", "size": "100Ti"}},
    "teams": {"vision": VISION, "made": {"quota": {"gpu": 0}}},
}
MOUNTING = pod(volumes=[{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}], nodeSelector={"no": "node"})


@pytest.fixture(scope="module")
def run():
    run = SimpleNamespace()
    with start_sandbox(machines=[Machine(name="gpu-1", cpu=8, memory_mib=32768, gpu="L4", gpus=1)]) as sandbox:
        api, admin = KubeClient.local(sandbox.layout.admin_kubeconfig), as_user(sandbox.layout, "ann", "system:masters")

        def accounts():
            return {each["metadata"]["name"]: each for each in api.items(f"{NAMESPACE}/serviceaccounts")}

        api.apply(body("v1", "Namespace", "vision"), "kubectl")
        api.apply(body("v1", "ServiceAccount", "training", "vision", imagePullSecrets=[{"name": "ours"}]), "kubectl")
        eventually(lambda: "default" in accounts())
        run.before = accounts()
        stack = project(sandbox, config={"gpuyard:cluster": CLUSTER})
        stack.up()
        run.adopted = accounts()

        api.apply(MOUNTING, "kubectl")
        stack.edit(lambda cluster: cluster["teams"].pop("vision"))
        run.too_soon = stack.up(check=False)
        run.meanwhile = [admin.refusal(pod(asking(GPU), name="next", team=team)) for team in ("vision", "made")]

        api.delete(f"{NAMESPACE}/pods/probe")
        stack.up()
        run.released = accounts()
    return run


def test_the_owners_service_account_is_never_changed_and_gpuyards_comes_and_goes(run):
    assert run.adopted["training"] == run.before["training"]
    assert run.adopted["inference"]["automountServiceAccountToken"] is False
    assert run.released == run.before


def test_the_last_team_with_warn_is_still_spared_while_its_release_waits(run):
    assert not run.too_soon.ok and "still used by: Pod probe" in run.too_soon.output
    spared, enforced = run.meanwhile
    assert spared == "" and "only through a queue" in enforced
