"""What a stack file says that its AWS account holds already, for the sandbox."""

from gpuyard.sandbox.aws.givens import Givens
from gpuyard.spec.resolved import Cluster
from gpuyard.spec.sites.eks.network import region_of
from gpuyard.spec.sites.eks.settings import EksSpec
from gpuyard.spec.storage import EfsSpec, FileSystemSpec, S3Spec

_PODS = "pods.eks.amazonaws.com"
_TRUSTED = {"cluster": "eks.amazonaws.com", "nodes": "ec2.amazonaws.com", "karpenterNodes": "ec2.amazonaws.com"}


def givens_of(cluster: Cluster, eks: EksSpec) -> Givens:
    givens = Givens(region_of(eks.zones[0]))
    if eks.vpc:
        givens.vpc, givens.subnets = eks.vpc.id, dict(eks.vpc.subnets)
    givens.roles = {arn: _TRUSTED.get(purpose, _PODS) for purpose, arn in eks.iam.roles.items()}
    givens.roles |= {team.spec.pod_role: _PODS for team in cluster.teams.values() if team.spec.pod_role}
    policies = [
        eks.iam.permissions_boundary,
        *(arn for team in cluster.teams.values() for arn in team.spec.aws_policies),
    ]
    givens.policies = {arn for arn in policies if arn and ":aws:policy/" not in arn}
    for store in cluster.storage.values():
        if isinstance(store, S3Spec) and store.bucket:
            givens.buckets.add(store.bucket)
        elif isinstance(store, FileSystemSpec) and store.id:
            (givens.efs if isinstance(store, EfsSpec) else givens.lustre).add(store.id)
            givens.security_groups |= {store.security_group} if store.security_group else set()
    return givens
