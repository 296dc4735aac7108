"""Gives a PriorityClass to the pods of a chart that has no value for one.

Helm's upgrades keep a field that the chart does not set, so patching each workload once is enough.
"""

import time
from typing import Any

import pulumi
from pulumi.dynamic import CreateResult, DiffResult, Resource, ResourceProvider, UpdateResult

from gpuyard.components.base import KubeAccess
from gpuyard.components.dynamic.nodes import Props, node_api
from gpuyard.spec.addons.chart import Chart

_WAIT_SECONDS = 900


class ChartPriorityProvider(ResourceProvider):
    serialize_as_secret_always = False

    def create(self, props: Props) -> CreateResult:
        return CreateResult(props["release"], self.update("", {}, props).outs)

    def diff(self, _id: str, _olds: Props, _news: Props) -> DiffResult:
        keys = ("version", "priorityClass", "kubeconfig", "context")
        return DiffResult(changes=any(_olds.get(key) != _news.get(key) for key in keys))

    def update(self, _id: str, _olds: Props, _news: Props) -> UpdateResult:
        from kubernetes.client import AppsV1Api

        apps = AppsV1Api(node_api(_news).api_client)
        patch = {"spec": {"template": {"spec": {"priorityClassName": _news["priorityClass"]}}}}
        for kind in ("deployment", "daemon_set"):
            for each in _of_release(apps, kind, _news):
                if not each.spec.template.spec.priority_class_name:
                    getattr(apps, f"patch_namespaced_{kind}")(
                        each.metadata.name, _news["namespace"], patch, _content_type="application/merge-patch+json"
                    )
        # What follows may call the controllers' webhooks. DaemonSets are not awaited, since a node may be dead.
        deadline = time.monotonic() + _WAIT_SECONDS
        while rolling := [each.metadata.name for each in _of_release(apps, "deployment", _news) if _rolls(each)]:
            if time.monotonic() > deadline:
                names = ", ".join(f"{_news['namespace']}/{name}" for name in rolling)
                raise TimeoutError(f"These Deployments were not ready within {_WAIT_SECONDS} seconds: {names}.")
            time.sleep(1)
        return UpdateResult(_news)


def _of_release(apps: Any, kind: str, props: Props) -> list[Any]:
    found = getattr(apps, f"list_namespaced_{kind}")(props["namespace"]).items
    return [
        each for each in found if (each.metadata.annotations or {}).get("meta.helm.sh/release-name") == props["release"]
    ]


def _rolls(deployment: Any) -> bool:
    status = deployment.status
    counts = {count or 0 for count in (status.replicas, status.updated_replicas, status.available_replicas)}
    return (status.observed_generation or 0) < deployment.metadata.generation or counts != {deployment.spec.replicas}


class ChartPriority(Resource, module="gpuyard", name="ChartPriority"):
    """For the release of `chart`. It must depend on that release, and on the PriorityClass of that name."""

    def __init__(
        self, name: str, chart: Chart, priority_class: str, access: KubeAccess, opts: pulumi.ResourceOptions
    ) -> None:
        release = {"release": chart.key, "namespace": chart.namespace, "version": chart.version}
        props = {**release, **access.inputs, "priorityClass": priority_class}
        super().__init__(ChartPriorityProvider(), name, props, opts)
