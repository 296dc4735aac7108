"""A cluster in use, as its owners set it up by hand: their Kueue, queues, namespaces and running work."""

from contextlib import contextmanager

from gpuyard.sandbox.charts import helm
from gpuyard.sandbox.environment import environment
from gpuyard.sandbox.upstream import builds
from gpuyard.sandbox.upstream.builds import GO_MODULES
from support.adoption import GPU, KUEUE, body, cluster_queue, flavor, quota
from support.nodes.images import BUSYBOX
from support.nodes.preinstalled import SYSTEM_NODE, apply, rolled_out
from support.sandbox_fixtures import eventually, kubectl

NAMESPACES = ("vision", "speech")
CARD = {"nvidia.com/gpu.product": "NVIDIA-L4", "nvidia.com/gpu.count": "1"}
_RBAC = "rbac.authorization.k8s.io"
_CALL = (
    "while :; do timeout 20 wget -qO /dev/null http://demo.speech:8080/passwd && echo ok || echo failed; sleep 1; done"
)


def _template(name, script, container=None, **pod):
    container = {"name": name, "image": BUSYBOX, "command": ["sh", "-c", script], **(container or {})}
    spec = {"containers": [container], "terminationGracePeriodSeconds": 0, **pod}
    return {"metadata": {"labels": {"app": name}}, "spec": spec}


def _kept_running(kind, name, namespace, script, **pod):
    spec = {"selector": {"matchLabels": {"app": name}}, "template": _template(name, script, **pod)}
    return body("apps/v1", kind, name, namespace, spec=spec)


def _queues():
    yield flavor("l4", {"nvidia.com/gpu.product": "NVIDIA-L4"})
    for name in NAMESPACES:
        yield body("v1", "Namespace", name, labels={"pod-security.kubernetes.io/warn": "privileged", "owner": name})
        yield cluster_queue(name, quota("l4", 1), cohortName="lab")
        yield body(KUEUE, "LocalQueue", "main", name, spec={"clusterQueue": name})
        role = {"apiGroup": _RBAC, "kind": "ClusterRole", "name": "edit"}
        people = {"apiGroup": _RBAC, "kind": "Group", "name": "scientists" if name == "vision" else "biologists"}
        yield body(f"{_RBAC}/v1", "RoleBinding", "people", name, roleRef=role, subjects=[people])


def _work():
    """A queued GPU job that keeps calling a server in another namespace, and a DaemonSet that tolerates nothing."""
    template = _template("train", _CALL, {"resources": {"limits": {GPU: 1}}}, restartPolicy="Never")
    yield body("batch/v1", "Job", "train", "vision", {"kueue.x-k8s.io/queue-name": "main"}, spec={"template": template})
    yield _kept_running("DaemonSet", "shipper", "speech", "sleep 86400")


@contextmanager
def in_use(cluster):
    """Runs the owners' work on the cluster, and removes all of it afterwards."""
    layout = cluster.layout

    def kueue(*arguments):
        helm.run(cluster.processes, *arguments, "--namespace=kueue-system", "--wait", environment=environment(layout))

    gpu_nodes = [name for name in cluster.nodes if name.startswith("gpu-")]
    ((key, node),) = SYSTEM_NODE.items()
    values = {
        "manager.image.repository": "registry.k8s.io/kueue/kueue",
        "manager.image.tag": GO_MODULES["kueue"][1],
        "manager.image.pullPolicy": "IfNotPresent",
        "nodeSelector." + key.replace(".", r"\."): node,
    }
    settings = [f"--set=controllerManager.{name}={value}" for name, value in values.items()]
    try:
        kubectl(layout, "label", "nodes", *gpu_nodes, *(f"{key}={value}" for key, value in CARD.items()))
        kueue("install", "kueue", builds.kueue() / "chart", "--create-namespace", *settings)
        probe = ["apply", "--dry-run=server", "--filename=-"]
        eventually(lambda: kubectl(layout, *probe, input=flavor("l4"), check=False).returncode == 0)
        apply(layout, *_queues())
        service = body("v1", "Service", "demo", "speech", spec={"selector": {"app": "demo"}, "ports": [{"port": 8080}]})
        server = _kept_running("Deployment", "demo", "speech", "httpd -f -p 8080 -h /etc", nodeSelector=SYSTEM_NODE)
        apply(layout, service, server)
        rolled_out(layout, "speech", "deployment/demo")
        apply(layout, *_work())
        rolled_out(layout, "speech", "daemonset/shipper")
        eventually(lambda: "ok" in calls(layout))
        yield
    finally:
        kubectl(layout, "delete", "namespaces", *NAMESPACES, "--ignore-not-found")
        kubectl(layout, "delete", "clusterqueues,resourceflavors", "--all", check=False)
        # With --wait, Helm would wait for two ClusterRoles that Kubernetes' aggregation controller can bring back.
        helm.run(cluster.processes, "uninstall", "kueue", "--namespace=kueue-system", environment=environment(layout))
        kubectl(layout, "delete", "namespace", "kueue-system")
        kubectl(
            layout, "delete", "clusterroles", "kueue-batch-admin-role", "kueue-batch-user-role", "--ignore-not-found"
        )
        eventually(lambda: "kueue" not in kubectl(layout, "get", "crds", "--output=name").stdout)
        kubectl(layout, "label", "nodes", *gpu_nodes, *(f"{key}-" for key in CARD))


def calls(layout):
    """The outcome of each call that the running job has made to the server: `ok` or `failed`."""
    return kubectl(layout, "logs", "job/train", "--namespace=vision", check=False).stdout.split()
