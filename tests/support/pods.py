"""Pods and their controllers' manifests, as a team would write them."""

from gpuyard.spec.addons.chart import merged

QUEUE = "kueue.x-k8s.io/queue-name"
IMAGE = "nvcr.io/nvidia/pytorch:25.06-py3"


def pod(container=None, *, name="probe", team="vision", metadata=None, **spec):
    spec = {"containers": [{"name": "main", "image": IMAGE, **(container or {})}], **spec}
    identity = {"name": name, "namespace": team}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": identity | (metadata or {}), "spec": spec}


def wrapped(kind, body, queue=None):
    """The Pod `body` as a Pod, Job, CronJob, Deployment or StatefulSet, with `queue` where each takes it."""
    labels = {"metadata": {"labels": {QUEUE: queue}}} if queue else {}
    if kind == "Pod":
        return merged(body, labels)
    identity = {key: body["metadata"][key] for key in ("name", "namespace")}
    template = {"metadata": {k: v for k, v in body["metadata"].items() if k not in identity}, "spec": body["spec"]}
    whole = {"apiVersion": "batch/v1", "kind": kind, "metadata": identity}
    job = {"spec": {"template": merged(template, {"spec": {"restartPolicy": "Never"}})}}
    if kind == "Job":
        return merged(whole | job, labels)
    if kind == "CronJob":
        return whole | {"spec": {"schedule": "0 0 1 1 *", "jobTemplate": job | labels}}
    app = {"app": identity["name"]}
    spec = {"selector": {"matchLabels": app}, "template": merged(template, {"metadata": {"labels": app}})}
    return merged(whole | {"apiVersion": "apps/v1", "spec": spec}, labels)


def asking(resource, count=1):
    return {"resources": {"limits": {resource: str(count)}}}
