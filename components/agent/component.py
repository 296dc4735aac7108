"""The agent's Deployment, and the rights of its duties."""

import importlib
import json
import pkgutil
from collections.abc import Iterable
from dataclasses import replace

import pulumi

from gpuyard.components.addons.platform import Installed
from gpuyard.components.admission import declare_policy
from gpuyard.components.agent import bundle, duties
from gpuyard.components.agent.duty import Duty
from gpuyard.components.kubernetes import Manifest, declare, manifest
from gpuyard.components.pull_secrets import pull_secrets
from gpuyard.components.python_controller import SETTINGS, code_config_map, controller_deployment
from gpuyard.components.services.manifests import RBAC, rule, service_account
from gpuyard.components.services.service import Service
from gpuyard.spec.addons.core.gpuyard_agent import ADDON
from gpuyard.spec.names import AGENT
from gpuyard.spec.resolved import Cluster

_VIEW = [rule("", "namespaces nodes pods", "list watch"), rule("kueue.x-k8s.io", "workloads", "list watch")]


class Agent(Service[None]):
    """One pod that carries out the duties that the cluster has switched on."""

    def build(self) -> None:
        on = duties_of(self.cluster)
        policies = {name: bodies for duty in on.values() for name, bodies in duty.policies.items()}
        bounds = [declare_policy(f"{self.component_name}.{name}", each, self) for name, each in policies.items()]
        # So the agent gets its rights after the policy that bounds them, and loses them before the nodes are released.
        selecting = (pool.name for pool in self.cluster.pools.values() if pool.spec.selector)
        marked = {mark: None for pool in selecting for mark in self.platform.pools.get(pool, ())}
        needed: list[pulumi.Resource] = [self.add(body, *bounds, *marked) for body in rights(on.values())]
        needed += [self.add(body) for body in pull_secrets(self.cluster.spec, AGENT)]
        needed += [self.add(body) for duty in on.values() for body in duty.manifests]
        code, volume = code_config_map(AGENT, files(on))
        needed.append(declare(f"{self.component_name}.code", code, self.child(self.namespace_resource)))
        deployment = controller_deployment(ADDON, self.cluster, volume, self.placed)
        # Jobs run without the agent, so an update does not wait for it. The commands that need it say if it is down.
        deployment["metadata"]["annotations"] = {"pulumi.com/skipAwait": "true"}
        self.add(deployment, *needed)

    @property
    def installed(self) -> Installed:
        """No add-on waits for the agent."""
        return replace(super().installed, ready=())


def duties_of(cluster: Cluster) -> dict[str, Duty]:
    """The duties that are on, by name."""
    names = sorted(each.name for each in pkgutil.iter_modules(duties.__path__))
    found = {name: importlib.import_module(f"{duties.__name__}.{name}").duty(cluster) for name in names}
    return {name: duty for name, duty in found.items() if duty}


def files(on: dict[str, Duty]) -> dict[str, str]:
    """The agent's code and settings, by their paths in its pod."""
    return bundle.sources(on) | {SETTINGS: json.dumps({name: duty.settings.to_data() for name, duty in on.items()})}


def rights(on: Iterable[Duty]) -> list[Manifest]:
    """The ServiceAccount, and its roles in the cluster and in its own namespace."""
    everywhere, at_home = [*_VIEW], list[dict[str, object]]()
    for duty in on:
        everywhere += map(dict, duty.cluster_rules)
        at_home += map(dict, duty.own_rules)
    made, account = [manifest("v1", "ServiceAccount", AGENT, AGENT)], service_account(AGENT, AGENT)
    for kind, namespace, rules in (("ClusterRole", None, everywhere), ("Role", AGENT, at_home)):
        role = {"apiGroup": RBAC, "kind": kind, "name": AGENT}
        made.append(manifest(f"{RBAC}/v1", kind, AGENT, namespace, rules=rules))
        made.append(manifest(f"{RBAC}/v1", f"{kind}Binding", AGENT, namespace, roleRef=role, subjects=[account]))
    return made
