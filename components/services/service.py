"""What every service is made with."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Generic, TypeVar

import pulumi

from gpuyard.components.addons.platform import Installed
from gpuyard.components.addons.platform import Platform as Platform
from gpuyard.components.base import Component
from gpuyard.components.cluster.namespaces import platform_namespace
from gpuyard.components.cluster.priority import priority_class, priority_class_name
from gpuyard.components.cluster.tenancy.admin_only import admin_only
from gpuyard.components.kubernetes import Manifest, declare, manifest, release
from gpuyard.components.preflight import require
from gpuyard.spec.addons.catalog import CHARTS
from gpuyard.spec.addons.data_stores import KeepsData
from gpuyard.spec.addons.record import Addon
from gpuyard.spec.resolved import Team

Spec = TypeVar("Spec")

RBAC = "rbac.authorization.k8s.io"
NAMESPACE_LABEL = "kubernetes.io/metadata.name"


class Service(Component, Generic[Spec]):
    """A namespace, and what a subclass's `build` puts into it, into teams' namespaces and into the cloud.

    With a record, the namespace and its Pod Security level are the record's. Without one, the subclass sets them.
    """

    namespace: str
    pod_security: str | None = "baseline"

    def __init__(
        self,
        name: str,
        spec: Spec,
        platform: Platform,
        opts: pulumi.ResourceOptions | None = None,
        *,
        addon: Addon | None = None,
    ) -> None:
        require(platform.cluster)
        super().__init__(f"services:{type(self).__name__}", name, opts)
        self.spec, self.platform, self.cluster, self.addon = spec, platform, platform.cluster, addon
        if addon:
            self.namespace, self.pod_security = addon.namespace, addon.pod_security
        if not self.pod_security:
            raise pulumi.RunError(f"The service {name} creates its namespace, so it needs a `pod_security` level.")
        self.outputs: dict[str, pulumi.Input[object]] = {"namespace": self.namespace}
        # The PriorityClass comes before the namespace, and so before every pod that names it.
        priority = declare(name, priority_class(self.namespace), self.child())
        body = platform_namespace(self.namespace, self.pod_security)
        self.home = declare(name, body, self.child(priority, **self.namespace_options()))
        self.build()
        self.register_outputs(self.outputs)

    @classmethod
    def for_addon(cls, addon: Addon, platform: Platform, opts: pulumi.ResourceOptions) -> Installed:
        name = f"{platform.name}-service-{addon.key}"
        return cls(name, addon.settings_in(platform.cluster), platform, opts, addon=addon).installed

    @property
    def installed(self) -> Installed:
        return Installed([self], self, priority_class_name(self.namespace), self.outputs)

    def namespace_options(self) -> dict[str, Any]:
        return {}

    def build(self) -> None:
        raise NotImplementedError

    @property
    def on_system(self) -> dict[str, Any]:
        """Keeps a pod on the system nodes."""
        return {"nodeSelector": dict(self.platform.system_selector)} if self.platform.system_selector else {}

    @property
    def ranked(self) -> dict[str, Any]:
        """Lets a pod outrank every team's."""
        return {"priorityClassName": priority_class_name(self.namespace)}

    @property
    def placed(self) -> dict[str, Any]:
        """For a controller's pod: both of those."""
        return self.on_system | self.ranked

    def teams(self, names: Collection[str] | None = None) -> list[Team]:
        return [team for team in self.cluster.teams.values() if names is None or team.name in names]

    def protects(self, data: KeepsData) -> bool:
        return self.cluster.spec.protect if data.protect is None else data.protect

    def install(self, chart: str, values: Mapping[str, Any], *after: pulumi.Resource) -> pulumi.Resource:
        """A pinned chart. Unless it is a node agent's, it is there once its pods are ready and its webhooks answer."""
        name = f"{self.component_name}.{chart}"
        charts = CHARTS | {each.key: each for each in (self.addon.charts if self.addon else ())}
        return release(name, charts[chart], values, self.cluster.spec, self.child(self.home, *after))

    def add(self, body: Manifest, *after: pulumi.Resource, **options: Any) -> pulumi.CustomResource:
        """An object, after its namespace if that is the service's or a team's."""
        metadata = body["metadata"]
        homes = {**self.platform.namespaces, self.namespace: self.home}
        home = [homes[metadata["namespace"]]] if metadata.get("namespace") in homes else []
        name = ".".join(filter(None, (self.component_name, metadata.get("namespace"), metadata["name"])))
        if metadata.get("namespace") in self.cluster.teams:
            body = admin_only(body)
        return declare(name, body, self.child(*home, *after, **options))

    def secret(self, name: str, namespace: str, data: Mapping[str, pulumi.Input[str]]) -> pulumi.Resource:
        hidden = {key: pulumi.Output.secret(value) for key, value in data.items()}
        # A Secret whose data changes is replaced, and its name is fixed.
        return self.add(manifest("v1", "Secret", name, namespace, stringData=hidden), delete_before_replace=True)

    def admit(self, teams: Sequence[Team], port: int) -> pulumi.Resource:
        """Closes the namespace to all but its own pods, Prometheus, and those teams on that port."""
        rules: list[dict[str, Any]] = [{"from": [{"podSelector": {}}]}]
        if teams:
            rules.append({"from": [namespaces(*(team.name for team in teams))], "ports": [tcp(port)]})
        monitors = self.addon.monitors_in(self.cluster) if self.addon else ()
        scraped = [tcp(endpoint["port"]) for monitor in monitors for endpoint in monitor.endpoints]
        if scraped and (monitoring := self.cluster.spec.monitoring).enabled:
            rules.append({"from": [namespaces(monitoring.namespace)], "ports": scraped})
        spec = {"podSelector": {}, "policyTypes": ["Ingress"], "ingress": rules}
        return self.add(manifest("networking.k8s.io/v1", "NetworkPolicy", "gpuyard", self.namespace, spec=spec))


def namespaces(*names: str) -> dict[str, Any]:
    return {"namespaceSelector": {"matchExpressions": [{"key": NAMESPACE_LABEL, "operator": "In", "values": [*names]}]}}


def tcp(port: int | str) -> dict[str, Any]:
    return {"port": port, "protocol": "TCP"}


def rule(group: str, resources: str, verbs: str) -> dict[str, Any]:
    return {"apiGroups": [group], "resources": resources.split(), "verbs": verbs.split()}


def role_binding(name: str, namespace: str, role: tuple[str, str], subjects: Sequence[Mapping[str, str]]) -> Manifest:
    """`role` is a kind and a name."""
    reference = {"apiGroup": RBAC, "kind": role[0], "name": role[1]}
    return manifest(f"{RBAC}/v1", "RoleBinding", name, namespace, roleRef=reference, subjects=list(subjects))


def service_account(name: str, namespace: str) -> dict[str, str]:
    return {"kind": "ServiceAccount", "name": name, "namespace": namespace}


def groups_of(team: Team, *roles: str) -> list[str]:
    """The Kubernetes groups that hold one of `roles` in the team."""
    held = [*team.spec.groups.items(), *((team.group(role), role) for role in team.spec.aws_roles.values())]
    return sorted({group for group, role in held if role in roles})
