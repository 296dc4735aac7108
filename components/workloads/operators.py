"""The operators' charts, and the room that each needs in teams' namespaces."""

from collections.abc import Mapping
from typing import Any

import pulumi

from gpuyard.components.admission import declare_policy
from gpuyard.components.base import Component, KubeAccess
from gpuyard.components.cluster.monitoring.monitors import operator_object
from gpuyard.components.cluster.namespaces import platform_namespace
from gpuyard.components.cluster.priority import priority_class, priority_class_name
from gpuyard.components.dynamic.chart_priority import ChartPriority
from gpuyard.components.kubernetes import Manifest, declare, release
from gpuyard.components.preflight import require
from gpuyard.components.workloads import volcano
from gpuyard.spec.addons.catalog import CHARTS
from gpuyard.spec.addons.opening import Kinds, Opening
from gpuyard.spec.resolved import Cluster
from gpuyard.spec.team import PeerSpec

_NEEDS = {"kubeflow-trainer": ("jobset",), "kserve": ("cert-manager", "kserve-crd")}
_PRIORITY = "operators"
_WITHOUT_PRIORITY_VALUE = ("jobset", "kserve", "kubeflow-trainer")
# By namespace, for the charts whose pods do not meet `restricted`.
_POD_SECURITY = {CHARTS[key].namespace: "baseline" for key in ("lws", "volcano")}

# The Service port of each one's metrics. Those on HTTPS sign their own certificate, and ask for a token.
_SECURED = {
    "scheme": "https",
    "bearerTokenFile": "/var/run/secrets/kubernetes.io/serviceaccount/token",
    "tlsConfig": {"insecureSkipVerify": True},
}
_METRICS: dict[str, dict[str, Any]] = {
    "jobset": {"port": "https", **_SECURED},
    "keda": {"port": "metrics"},
    "kuberay-operator": {"port": "http"},
    "volcano": {"port": "metrics"},
}


class Operators(Component):
    """What `operators` switches on, each chart once, and Volcano with the teams' queues if a pool is handed to it.

    Teams' namespaces should depend on it: their objects hold finalizers that only these controllers lift.
    Without `access`, the pods of charts that have no value for a priority keep the default one.
    """

    def __init__(
        self,
        name: str,
        cluster: Cluster,
        system_selector: Mapping[str, str] | None = None,
        opts: pulumi.ResourceOptions | None = None,
        *,
        access: KubeAccess | None = None,
    ) -> None:
        require(cluster)
        super().__init__("workloads:Operators", name, opts)
        spec, keys = cluster.spec, cluster.spec.operator_charts
        namespaces = {
            each: declare(
                f"{name}-{each}", platform_namespace(each, _POD_SECURITY.get(each, "restricted")), self.child()
            )
            for each in sorted({CHARTS[key].namespace for key in keys})
        }
        priority = declare(name, priority_class(_PRIORITY), self.child())
        self.releases: dict[str, pulumi.Resource] = {}
        for key in keys:
            after = [self.releases[each] for each in _NEEDS.get(key, ()) if each in self.releases]
            options = self.child(namespaces[CHARTS[key].namespace], priority, *after)
            self.releases[key] = release(f"{name}-{key}", key, chart_values(key, system_selector or {}), spec, options)
        self.ready = list(self.releases.values())
        for key in keys:
            if access and key in _WITHOUT_PRIORITY_VALUE:
                # After every release, so that none calls a webhook whose pod is being replaced.
                options = self.child(*self.releases.values())
                self.ready.append(ChartPriority(f"{name}-{key}", key, _PRIORITY, access, options))
        if pools := volcano.handed_over(cluster):
            self.ready.append(declare_policy(f"{name}-volcano", volcano.guard(cluster), self))
        for pool in pools:
            for team in (team for team in cluster.teams.values() if pool.name in team.pools):
                body, options = volcano.queue(team, pool), self.child(self.releases["volcano"])
                self.ready.append(declare(f"{name}.{team.name}.{pool.name}", body, options))
        self.register_outputs({"charts": keys})


def chart_values(key: str, system_selector: Mapping[str, str]) -> dict[str, Any]:
    selector, version = dict(system_selector), CHARTS[key].version
    on_system = {"nodeSelector": selector}
    # Volcano's default is `system-cluster-critical`.
    placed = on_system | {"priorityClassName": priority_class_name(_PRIORITY)}
    # In their sources, JobSet's and LeaderWorkerSet's charts name a development image.
    released = {"tag": f"v{version}", "pullPolicy": "IfNotPresent"}
    values: dict[str, dict[str, Any]] = {
        "cert-manager": {"crds": {"enabled": True}, "global": placed},
        "jobset": {"image": {"repository": "registry.k8s.io/jobset/jobset", **released}, "controller": on_system},
        "keda": {**placed, "prometheus": {"operator": {"enabled": True}}},
        "kserve-crd": {},
        # Knative is the default. Callers come through the server's own Service, so there is no Ingress.
        "kserve": {
            "kserve": {
                "controller": {"deploymentMode": "Standard", "gateway": {"disableIngressCreation": True}, **on_system},
                # By default it adds a limit of one CPU, and a pod that requests more is then refused.
                "inferenceservice": {"resources": {"limits": {"cpu": ""}}},
            }
        },
        "kubeflow-trainer": {"jobset": {"install": False}, "manager": on_system},
        "kuberay-operator": placed,
        "lws": {"image": {"manager": released}, **placed},
        "volcano": {"custom": {"scheduler_config_override": volcano.scheduler_settings(), "default_ns": selector}},
    }
    return values[key]


def monitors(cluster: Cluster) -> dict[str, Manifest]:
    """Each operator has its namespace to itself."""
    spec = cluster.spec
    return {
        key: operator_object(
            spec.monitoring,
            "ServiceMonitor",
            f"gpuyard-{key}",
            {
                "namespaceSelector": {"matchNames": [CHARTS[key].namespace]},
                "selector": {},
                "endpoints": [_METRICS[key]],
            },
        )
        for key in spec.operator_charts
        if key in _METRICS and spec.monitoring.enabled
    }


def _queued(chart: str, account: str, kinds: Kinds, *unqueued: str, **more: Any) -> Opening:
    """For an operator whose kinds Kueue admits, and that passes the admission on to what it makes."""
    return Opening(
        write={"scientist": [Kinds(kinds.group, [*kinds.resources, *unqueued])]},
        queued=[kinds],
        controllers=[f"{CHARTS[chart].namespace}:{account}"],
        **more,
    )


def openings(cluster: Cluster) -> list[Opening]:
    # KubeRay asks each head's dashboard how its job is doing.
    dashboard = PeerSpec(namespace=CHARTS["kuberay-operator"].namespace, ports=(8265,))
    ray, train_jobs = Kinds("ray.io", ["rayjobs", "rayclusters"]), Kinds("trainer.kubeflow.org", ["trainjobs"])
    # The last three make Deployments or StatefulSets, whose pods Kueue holds like anybody's.
    by_key = {
        "jobset": _queued("jobset", "jobset-controller", Kinds("jobset.x-k8s.io", ["jobsets"])),
        "trainer": _queued("kubeflow-trainer", "kubeflow-trainer-controller-manager", train_jobs, "trainingruntimes"),
        "ray": _queued("kuberay-operator", "kuberay-operator", ray, pod_owners=["RayCluster"], ingress=[dashboard]),
        "leaderWorkerSet": Opening(write={"engineer": [Kinds("leaderworkerset.x-k8s.io", ["leaderworkersets"])]}),
        "kserve": Opening(write={"engineer": [Kinds("serving.kserve.io", ["inferenceservices"])]}),
        "keda": Opening(write={"engineer": [Kinds("keda.sh", ["scaledobjects"])]}),
    }
    gangs = [volcano.opening(cluster)] if volcano.handed_over(cluster) else []
    return [*(by_key[key] for key in cluster.spec.operators.running), *gangs]
