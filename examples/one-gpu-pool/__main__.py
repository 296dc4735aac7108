"""Adds a pool of time-sliced GPUs and the GPU Operator to an EKS cluster that this stack does not manage."""

import pulumi
import pulumi_aws as aws
import pulumi_kubernetes as kubernetes

from gpuyard.components.aws import EksTarget, ManagedPool
from gpuyard.components.cluster import GpuOperator
from gpuyard.spec import PoolSpec, resolve_pool

config = pulumi.Config()
cluster = aws.eks.get_cluster(name=config.require("cluster"))
target = EksTarget(
    name=cluster.name,
    version=cluster.version,
    vpc_id=cluster.vpc_config.vpc_id,
    subnets={aws.ec2.get_subnet(id=each).availability_zone: each for each in sorted(cluster.vpc_config.subnet_ids)},
    security_group_id=cluster.vpc_config.cluster_security_group_id,
)

pool = resolve_pool("notebooks", PoolSpec(instance_type="g6.xlarge", nodes=2, sharing={"time_slicing": 4}))
ManagedPool("notebooks", pool, target)

provider = kubernetes.Provider("cluster", context=config.require("context"), cluster_identifier=cluster.endpoint)
GpuOperator("gpu-operator", [pool], opts=pulumi.ResourceOptions(providers=[provider]))

pulumi.export("pods", {"nodeSelector": pool.selector, "tolerations": pool.tolerations, "devices": pool.devices})
