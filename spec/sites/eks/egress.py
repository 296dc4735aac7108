"""How nodes reach AWS and the world: through VPC endpoints, and through a proxy."""

from collections.abc import Collection

from gpuyard.spec.resolved.pool import Pool
from gpuyard.spec.sites.eks.network import region_of
from gpuyard.spec.sites.eks.settings import EksSpec

PRIVATE_RANGES = ("10.0.0.0/8", "100.64.0.0/10", "172.16.0.0/12", "192.168.0.0/16")

# By the name of its endpoint, the host of each service without which no node joins or no pod gets its role.
_HOSTS = {
    "ec2": "ec2.{region}.amazonaws.com",
    "ecr.api": "api.ecr.{region}.amazonaws.com",
    "ecr.dkr": ".dkr.ecr.{region}.amazonaws.com",
    "eks": "eks.{region}.amazonaws.com",
    "eks-auth": "eks-auth.{region}.api.aws",
    "sts": "sts.{region}.amazonaws.com",
}
# The metadata service, the pod identity agent, the names of nodes and services, and the API server.
_NEARBY = ("localhost", "127.0.0.1", "169.254.169.254", "169.254.170.23", ".internal", ".svc", ".cluster.local")
_API_SERVER = ".eks.amazonaws.com"


def endpoint_services(pools: Collection[Pool]) -> list[str]:
    autoscaler = ["autoscaling"] if any(pool.autoscaled for pool in pools) else []
    karpenter = ["sqs", "ssm"] if any(pool.karpenter for pool in pools) else []
    return sorted([*_HOSTS, *autoscaler, *karpenter])


def vpc_ranges(eks: EksSpec) -> list[str]:
    """Those of a user's own VPC are not known without asking AWS."""
    return list(PRIVATE_RANGES) if eks.vpc else [str(eks.cidr)]


def proxy_environment(eks: EksSpec) -> dict[str, str]:
    """It follows from no pool, so that adding one replaces no other's nodes."""
    if not eks.proxy:
        return {}
    region = region_of(eks.zones[0])
    direct = [*_NEARBY, _API_SERVER, *PRIVATE_RANGES, *vpc_ranges(eks), *sorted(eks.proxy.no_proxy)]
    if eks.vpc_endpoints:
        direct += [host.format(region=region) for host in _HOSTS.values()]
    if eks.vpc_endpoints or not eks.vpc:
        direct.append(f"s3.{region}.amazonaws.com")  # ECR's layers, through the gateway endpoint
    upper = {"HTTP_PROXY": eks.proxy.url, "HTTPS_PROXY": eks.proxy.url, "NO_PROXY": ",".join(dict.fromkeys(direct))}
    return upper | {name.lower(): value for name, value in upper.items()}
