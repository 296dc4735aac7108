"""Everything under `gpuyard:cluster`."""

from pydantic import Field

from gpuyard.spec.base import Name
from gpuyard.spec.charts import ChartSettings
from gpuyard.spec.guardrails import Guardrails
from gpuyard.spec.monitoring import MonitoringSpec
from gpuyard.spec.pool import PoolSpec
from gpuyard.spec.queues import QueuesSpec
from gpuyard.spec.security import SecuritySpec
from gpuyard.spec.services import ServicesSpec
from gpuyard.spec.sites.eks.settings import EksSpec
from gpuyard.spec.sites.existing.settings import ExistingSpec
from gpuyard.spec.storage import StorageSpec
from gpuyard.spec.team import TeamSpec
from gpuyard.spec.validation import ValidationSpec
from gpuyard.spec.workloads.operators import OperatorsSpec


class ClusterSpec(ChartSettings, Guardrails):
    name: Name = Field(description="The cluster's name.")
    eks: EksSpec | None = Field(None, description="Creates an EKS cluster.")
    existing: ExistingSpec | None = Field(None, description="Uses a cluster that exists.")
    protect: bool = Field(True, description="Refuses to delete or replace the cluster, stores and teams' namespaces.")
    tags: dict[str, str] = Field({}, description="Tags for AWS resources.")
    pools: dict[Name, PoolSpec] = Field({}, description="Groups of like nodes.")
    storage: dict[Name, StorageSpec] = Field({}, description="Shared stores and storage classes.")
    teams: dict[Name, TeamSpec] = Field({}, description="Each is a namespace of its name.")
    queues: QueuesSpec = Field(default_factory=QueuesSpec, description="Settings of every queue.")
    security: SecuritySpec = Field(default_factory=SecuritySpec, description="What teams may run.")
    monitoring: MonitoringSpec = Field(default_factory=MonitoringSpec, description="Prometheus, Grafana and alerts.")
    operators: OperatorsSpec = Field(default_factory=OperatorsSpec, description="Operators for teams' workloads.")
    services: ServicesSpec = Field(default_factory=ServicesSpec, description="MLflow, Argo, Velero and others.")
    validation: ValidationSpec = Field(default_factory=ValidationSpec, description="The validation stage.")

    @property
    def operator_charts(self) -> list[str]:
        """What gpuyard installs for teams' workloads, each after those that it needs."""
        volcano = ["volcano"] if any(pool.scheduler == "volcano" for pool in self.pools.values()) else []
        return [chart for chart in (*self.operators.charts, *volcano) if not self.has_own(chart)]

    @property
    def trusted_registries(self) -> list[str]:
        """Where teams' images may come from."""
        return sorted({*self.security.registries, *([self.mirror.images.rstrip("/")] if self.mirror.images else [])})

    def has_own(self, chart: str) -> bool:
        """Whether somebody else has installed the chart."""
        return bool(self.existing and chart in self.existing.installed)
