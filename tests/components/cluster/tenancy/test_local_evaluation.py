"""The preview evaluates the admission policies itself. It must reach the API server's verdict, in the same words."""

import pytest

from gpuyard.components.adoption_guard import checks_teams_new_pods
from gpuyard.policies.adoption.cel import refusal
from support.pods import QUEUE, asking, pod
from support.tenancy import User

from .test_pod_admission import ACCEPTED, REFUSED

pytestmark = pytest.mark.sandbox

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
def test_the_verdict_on_a_running_pod_is_the_api_servers_on_its_replacement(admin, policies, case):
    body = (ACCEPTED | SHUT_OUT)[case]
    theirs = User(admin, "system:kube-controller-manager", "system:masters").refusal(body)
    running = body | {"spec": body["spec"] | {"nodeName": "dgx-01"}}
    ours = refusal(policies, running, admin.find("/api/v1/namespaces/vision"))
    assert bool(theirs) == bool(ours) == (case in SHUT_OUT)
    assert (ours or "") in theirs
