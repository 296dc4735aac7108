from .addons.chart import Chart, Image
from .addons.record import Addon, JobKind, Monitor, Pods, always
from .charts import ChartSettings
from .cluster import ClusterSpec
from .pool import PoolSpec
from .resolved import Cluster, Pool, Team, resolve, resolve_pool, resolve_team
from .storage import EbsSpec, EfsSpec, LustreSpec, NfsSpec, S3Spec
from .team import PeerSpec, TeamSpec

__all__ = [
    "Addon",
    "Chart",
    "ChartSettings",
    "Cluster",
    "ClusterSpec",
    "EbsSpec",
    "EfsSpec",
    "Image",
    "JobKind",
    "LustreSpec",
    "Monitor",
    "NfsSpec",
    "PeerSpec",
    "Pods",
    "Pool",
    "PoolSpec",
    "S3Spec",
    "Team",
    "TeamSpec",
    "always",
    "resolve",
    "resolve_pool",
    "resolve_team",
]
