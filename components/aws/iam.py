"""IAM roles and policy documents. Every role that gpuyard makes is declared by `role`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pulumi
import pulumi_aws as aws

from gpuyard.components.aws.target import Account, EksTarget
from gpuyard.spec.sites.eks.network import partition_of

Statement = dict[str, Any]

PODS = "pods.eks.amazonaws.com"
"""The service that assumes a role for pods, through EKS Pod Identity."""


def allow(actions: Sequence[str], resources: Any = "*", condition: Mapping[str, Any] | None = None) -> Statement:
    """A statement that allows `actions` on `resources`."""
    statement = {"Effect": "Allow", "Action": list(actions), "Resource": resources}
    return statement | ({"Condition": condition} if condition else {})


def deny_plain_text(service: str, resources: Any) -> Statement:
    """A statement of a resource policy that denies every request made without TLS."""
    return {
        "Effect": "Deny",
        "Principal": "*",
        "Action": f"{service}:*",
        "Resource": resources,
        "Condition": {"Bool": {"aws:SecureTransport": "false"}},
    }


def document(statements: pulumi.Input[Sequence[Statement]]) -> pulumi.Output[str]:
    """A policy document as JSON."""
    return pulumi.Output.json_dumps({"Version": "2012-10-17", "Statement": statements}, separators=(",", ":"))


def name_prefix(name: str) -> str:
    """The start of a generated name in AWS. The provider adds 26 characters, and the tightest limit is 63."""
    return f"{name[:36]}-"


@dataclass(frozen=True)
class Role:
    """An IAM role that this stack makes, or one that exists already."""

    arn: pulumi.Output[str]
    name: pulumi.Output[str]
    ready: Sequence[pulumi.Resource]
    """The resources that give the role its permissions. Whatever uses the role depends on them."""
    own: bool = True
    """Whether this stack makes the role, and so may add policies to it."""


def existing(arn: pulumi.Input[str]) -> Role:
    """The role with that ARN, which this stack uses but does not change."""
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
    """Declares a role with `managed` policies (ARNs, or the names of AWS's own) and `statements` as an inline policy.

    `service` is the AWS service that may assume the role, or a whole statement for its trust policy. If the stack file
    names an existing role for `purpose`, that role is returned, and nothing is declared.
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
    """Adds an inline policy called `key` to a role. A role that this stack does not make is left as it is."""
    if not identity.own:
        return []
    return [aws.iam.RolePolicy(name, name=key, role=identity.name, policy=document(statements), opts=opts)]


def node_role(
    name: str, account: Account, opts: pulumi.ResourceOptions, *, cni: bool = False, purpose: str = "nodes"
) -> Role:
    """Declares the role of EC2 nodes. `cni` adds the VPC CNI's rights, for a cluster whose CNI has no role."""
    managed = ["AmazonEKSWorkerNodePolicy", "AmazonEC2ContainerRegistryPullOnly", "AmazonSSMManagedInstanceCore"]
    managed += ["AmazonEKS_CNI_Policy"] if cni else []
    return role(name, "ec2.amazonaws.com", account, opts, managed=managed, purpose=purpose)


def pod_identity(
    name: str, identity: Role, target: EksTarget, namespace: str, service_account: str, opts: pulumi.ResourceOptions
) -> pulumi.Resource:
    """Associates a service account with a role. A pod gets credentials only if it is created after the association."""
    return aws.eks.PodIdentityAssociation(
        name,
        cluster_name=target.name,
        namespace=namespace,
        service_account=service_account,
        role_arn=identity.arn,
        tags=target.account.tagged(),
        opts=opts.merge(pulumi.ResourceOptions(depends_on=list(identity.ready))),
    )
