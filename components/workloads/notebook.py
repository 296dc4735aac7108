"""JupyterLab as a Job: when it stops for being idle, its GPU goes back to the queue."""

from gpuyard.components.kubernetes import Manifest
from gpuyard.components.workloads.pods import HOME, UNDISTURBED, Pod, labels, owned
from gpuyard.components.workloads.training import on_disruption
from gpuyard.spec.workloads import NotebookSpec
from gpuyard.spec.workloads.placement import Placed

PORT = 8888


def notebook_job(placed: Placed, notebook: NotebookSpec) -> Manifest:
    """The Job that runs a notebook until it has been idle for `idleMinutes`."""
    pod = Pod(placed, notebook.image or placed.stock_image("jupyter"), unprivileged=True)
    if notebook.token_secret:
        pod.mount("token", {"secret": {"secretName": notebook.token_secret}}, "/token", readOnly=True)
        pod.env["JUPYTER_TOKEN_FILE"] = "/token/token"
    # The server's idle timer starts only after its idle kernels were culled, so each timer gets half of the time.
    half = notebook.idle_minutes * 30
    command = [
        "jupyter",
        "lab",
        "--no-browser",
        # JupyterLab listens on loopback, so only `kubectl port-forward` can connect to it.
        "--ServerApp.ip=127.0.0.1",
        f"--ServerApp.port={PORT}",
        f"--ServerApp.root_dir={'/volumes' if placed.volumes else HOME}",
        f"--ServerApp.shutdown_no_activity_timeout={half}",
        f"--MappingKernelManager.cull_idle_timeout={half}",
        "--MappingKernelManager.cull_interval=60",
        # A forgotten browser tab must not hold a GPU.
        "--MappingKernelManager.cull_connected=True",
        f"--TerminalManager.cull_inactive_timeout={half}",
        "--TerminalManager.cull_interval=60",
    ]
    spec = {
        "backoffLimit": 2,
        # Frees the name for the next notebook.
        "ttlSecondsAfterFinished": 60,
        "podFailurePolicy": on_disruption("Ignore"),
        "template": pod.template({"command": command}, 30, annotations=UNDISTURBED, restartPolicy="Never"),
    }
    return owned(placed, "batch/v1", "Job", placed.name, labels=labels(placed), spec=spec)
