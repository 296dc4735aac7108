from .autoscaler import ClusterAutoscaler
from .cloud import AwsCloud
from .efa import EfaPlugin
from .karpenter import Karpenter, KarpenterPool
from .managed_pool import ManagedPool
from .storage.ebs import EbsStorage
from .storage.efs import EfsDriver, EfsStore
from .storage.lustre import LustreDriver, LustreStore
from .storage.s3 import S3Driver, S3Store
from .target import Connection, EksTarget
from .team_identity import TeamIdentity

__all__ = [
    "AwsCloud",
    "ClusterAutoscaler",
    "Connection",
    "EbsStorage",
    "EfaPlugin",
    "EfsDriver",
    "EfsStore",
    "EksTarget",
    "Karpenter",
    "KarpenterPool",
    "LustreDriver",
    "LustreStore",
    "ManagedPool",
    "S3Driver",
    "S3Store",
    "TeamIdentity",
]
