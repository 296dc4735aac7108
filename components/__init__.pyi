from .base import KubeAccess as KubeAccess
from .preflight import cluster_from_config as cluster_from_config
