"""Logs in to an EKS cluster that somebody else made, rehearses it, and audits what a stack added to its account."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any

from gpuyard.operations.errors import OperationError
from gpuyard.operations.sites.eks.operations import eks_server, role_login
from gpuyard.operations.sites.existing import ExistingOperations
from gpuyard.spec.kubeconfig import kubeconfig
from gpuyard.spec.names import EFA
from gpuyard.spec.resolved import Team

if TYPE_CHECKING:
    from gpuyard.operations.audit.leftovers import Audit
    from gpuyard.sandbox.layout import FaultKind, Machine
    from gpuyard.sandbox.runtime import Sandbox


class ExistingEksOperations(ExistingOperations):
    """Uses `existing.context` for Kubernetes and, with `existing.eks`, the user's AWS credentials for the rest."""

    def team_kubeconfig(self, team: Team, *, role: str | None, oidc: bool, assume: bool) -> dict[str, Any]:
        if oidc or not (role or team.spec.aws_roles):
            return super().team_kubeconfig(team, role=role, oidc=oidc, assume=assume)
        if not (eks := self._existing.eks):
            raise OperationError("A login with an AWS role needs `existing.eks`. Add it, or use --oidc.")
        login = role_login(eks.cluster, eks.region, team, role, assume)
        return kubeconfig(self.cluster.name, eks_server(eks.cluster, eks.region), login, team.name)

    def machines(self) -> "list[Machine]":
        """The owner's nodes, with those that an instance type describes, and with their EFA devices."""
        from gpuyard.operations.rehearsal.sandbox import pool_nodes
        from gpuyard.sandbox.layout import Machine

        machines = {each.name: each for each in super().machines()}
        for pool in (pool for pool in self.cluster.pools.values() if not pool.created):
            for node in pool_nodes(pool):
                for kind in pool.instance_types[:1]:
                    machines[node] = Machine(
                        name=node,
                        cpu=kind.vcpus,
                        memory_mib=kind.memory_mib,
                        gpu=kind.gpu.name if kind.gpu else None,
                        gpus=kind.gpus,
                        labels={"node.kubernetes.io/instance-type": kind.name, **pool.spec.selector},
                        from_zero=not pool.min_nodes,
                    )
                machines[node].efa_interfaces = pool.fabric.devices.get(EFA, 0) if pool.fabric else 0
        return list(machines.values())

    def _start(self, faults: "Mapping[str, FaultKind] | None", upstream: bool) -> "AbstractContextManager[Sandbox]":
        if not (eks := self._existing.eks):
            return super()._start(faults, upstream)
        from gpuyard.operations.sites.eks.existing_resources import described_types, existing_resources_of
        from gpuyard.sandbox.aws.existing_cluster import VPC, OwnersCluster
        from gpuyard.sandbox.runtime import start_sandbox

        theirs = (self.cluster.addons_in_use[key] for key in self.cluster.addons_in_use.keys() - self.cluster.addons)
        addons = sorted(addon.key for addon in theirs if addon.stage == "site" and not addon.charts)
        existing = existing_resources_of(self.cluster, eks.as_own())
        existing.vpc, existing.cluster = VPC, OwnersCluster(eks.cluster, eks.version, eks.security_group, addons)
        existing.security_groups -= {eks.security_group}
        machines, context = self.machines(), self._existing.context
        return start_sandbox(
            aws=True,
            machines=machines,
            faults=faults,
            upstream=upstream,
            existing=existing,
            context=context,
            instance_types=described_types(self.cluster),
        )

    def audit(self) -> "Audit":
        if not self._existing.eks:
            return super().audit()
        from gpuyard.operations.audit import leftovers

        return leftovers.audit(self.cluster)
