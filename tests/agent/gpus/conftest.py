import pytest

from gpuyard.operations.rehearsal.sandbox import sandbox_for
from gpuyard.sandbox.upstream.direct import install
from gpuyard.stacks import AiCluster
from support.gpu_duties import TEAMS, Yard, cluster
from support.rendering import rendered_program


@pytest.fixture(scope="package")
def installed():
    """The real Kueue and the agent's rights, on simulated nodes. The agent itself has no pod."""
    resolved = cluster()
    resources = rendered_program(lambda: AiCluster(resolved.name, resolved))
    for each in resources.of("Deployment"):
        each["inputs"]["spec"]["replicas"] = 0
    with sandbox_for(resolved, upstream=True) as sandbox:
        install(sandbox, resources)
        yield Yard(sandbox.layout)


@pytest.fixture
def yard(installed):
    yield installed
    installed.clear(TEAMS)
