"""IAM roles and policy documents. `role` makes every role that gpuyard has."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pulumi
import pulumi_aws as aws

from gpuyard.components.aws.target import Account, EksTarget
from gpuyard.spec.sites.eks.network import partition_of

Statement = dict[str, Any]

PODS = "pods.eks.amazonaws.com"


def allow(actions: Sequence[str], resources: Any = "*", condition: Mapping[str, Any] | None = None) -> Statement:
    statement = {"Effect": "Allow", "Action": list(actions), "Resource": resources}
    return statement | ({"Condition": condition} if condition else {})


def deny_plain_text(service: str, resources: Any) -> Statement:
    return {
        "Effect": "Deny",
        "Principal": "*",
        "Action": f"{service}:*",
        "Resource": resources,
        "Condition": {"Bool": {"aws:SecureTransport": "false"}},
    }


def document(statements: pulumi.Input[Sequence[Statement]]) -> pulumi.Output[str]:
    return pulumi.Output.json_dumps({"Version": "2012-10-17", "Statement": statements}, separators=(",", ":"))


def name_prefix(name: str) -> str:
    """AWS's provider adds 26 characters, and the shortest limit on the names that we make is 63."""
    return f"{name[:36]}-"


@dataclass(frozen=True)
class Role:
    arn: pulumi.Output[str]
    name: pulumi.Output[str]
    ready: Sequence[pulumi.Resource]
    """After these, and until they go, the role has its permissions."""
    own: bool = True


def existing(arn: pulumi.Input[str]) -> Role:
    given: pulumi.Output[str] = pulumi.Output.from_input(arn)
    return Role(given, given.apply(lambda text: text.rpartition("/")[2]), (), own=False)


def role(
    name: str,
    service: str | Statement,
    account: Account,
    opts: pulumi.ResourceOptions,
    *,
    managed: Sequence[str] = (),
    statements: pulumi.Input[Sequence[Statement]] | None = None,
    purpose: str | None = None,
    session_seconds: int | None = None,
) -> Role:
    """A role that `service` assumes, with `managed` policies (ARNs, or names of AWS's) and `statements` of its own.

    In place of a service, it takes a whole statement of trust.
    If the account has a role for `purpose`, that one is returned, and nothing is declared.
    """
    if purpose in account.iam.roles:
        return existing(account.iam.roles[purpose])
    actions = ["sts:AssumeRole", "sts:TagSession"] if service == PODS else ["sts:AssumeRole"]
    trust = {"Effect": "Allow", "Principal": {"Service": service}, "Action": actions}
    made = aws.iam.Role(
        name,
        name_prefix=name_prefix(name),
        path=account.iam.path,
        permissions_boundary=account.iam.permissions_boundary,
        assume_role_policy=document([service if isinstance(service, dict) else trust]),
        max_session_duration=session_seconds,
        tags=account.tagged(),
        opts=opts,
    )
    ready: list[pulumi.Resource] = [made]
    for policy in sorted(set(managed)):
        arn, key = f"arn:{partition_of(account.region)}:iam::aws:policy/{policy}", policy.rpartition("/")[2]
        if policy.startswith("arn:"):
            arn, key = policy, f"{policy.split(':')[4]}-{key}"
        ready.append(aws.iam.RolePolicyAttachment(f"{name}-{key}", role=made.name, policy_arn=arn, opts=opts))
    if statements is not None:
        ready.append(aws.iam.RolePolicy(name, name="gpuyard", role=made.name, policy=document(statements), opts=opts))
    return Role(made.arn, made.name, ready)


def grant(
    name: str, key: str, identity: Role, statements: Sequence[Statement], opts: pulumi.ResourceOptions
) -> list[pulumi.Resource]:
    """One more inline policy, called `key`. A role that is not ours is left as it is."""
    if not identity.own:
        return []
    return [aws.iam.RolePolicy(name, name=key, role=identity.name, policy=document(statements), opts=opts)]


def node_role(
    name: str, account: Account, opts: pulumi.ResourceOptions, *, cni: bool = False, purpose: str = "nodes"
) -> Role:
    """`cni` is for a cluster whose VPC CNI may have no role of its own."""
    managed = ["AmazonEKSWorkerNodePolicy", "AmazonEC2ContainerRegistryPullOnly", "AmazonSSMManagedInstanceCore"]
    managed += ["AmazonEKS_CNI_Policy"] if cni else []
    return role(name, "ec2.amazonaws.com", account, opts, managed=managed, purpose=purpose)


def pod_identity(
    name: str, identity: Role, target: EksTarget, namespace: str, service_account: str, opts: pulumi.ResourceOptions
) -> pulumi.Resource:
    """A pod gets its credentials only if this exists when the pod is created."""
    return aws.eks.PodIdentityAssociation(
        name,
        cluster_name=target.name,
        namespace=namespace,
        service_account=service_account,
        role_arn=identity.arn,
        tags=target.account.tagged(),
        opts=opts.merge(pulumi.ResourceOptions(depends_on=list(identity.ready))),
    )
