"""Policies on AWS resources, and on the Kubernetes objects that make them."""

import json
from collections.abc import Iterator
from contextlib import suppress
from ipaddress import ip_network
from typing import Any

from gpuyard.policies.exposure import admits_the_internet
from gpuyard.policies.pack.policy import UNKNOWN, Declared, Policy, at, entries, is_off, items
from gpuyard.spec.accelerators.registry import ACCELERATORS, DEFAULT
from gpuyard.spec.catalog import instance_type, instance_type_names

_NODE_GROUP = "aws:eks/nodeGroup:"
_NODE_POOL = "kubernetes:karpenter.sh/v1:NodePool"
_NODE_CLASS = "kubernetes:karpenter.k8s.aws/v1:EC2NodeClass"
_GPU_AMIS = ("GPU", *(each.ami.variant for each in ACCELERATORS if each.ami))
_INSTANCES = ("aws:ec2/launchTemplate:", "aws:ec2/instance:", _NODE_CLASS)


def _has_gpus(name: Any) -> bool:
    return name in instance_type_names() and instance_type(name).gpus > 0


def _selects_gpus(requirement: Any) -> bool:
    key = str(at(requirement, "key")).rpartition("/")[2]
    values = items(requirement, "values") if at(requirement, "operator") == "In" else []
    if key.startswith("instance-gpu-"):
        return at(requirement, "operator") in ("In", "Exists", "Gt", "Gte")
    if key == "instance-family":
        return any(_has_gpus(name) for name in instance_type_names() if name.partition(".")[0] in values)
    if key == "instance-category":
        return "g" in values or "p" in values
    return key == "instance-type" and any(map(_has_gpus, values))


def gpu_pools_tainted(resource: Declared) -> Iterator[str]:
    """Node groups and Karpenter pools with GPUs carry a taint, so that other pods cannot keep their nodes alive."""
    if resource.type == _NODE_POOL:
        path = "spec.template.spec.taints"
        gpus = any(map(_selects_gpus, items(resource.inputs, "spec.template.spec.requirements")))
    else:
        path, image = "taints", str(resource.get("amiType"))
        gpus = any(word in image for word in _GPU_AMIS) or any(map(_has_gpus, items(resource.inputs, "instanceTypes")))
    effects = {at(taint, "effect") for taint in items(resource.inputs, path)}
    repelling = effects & {"NO_SCHEDULE", "NO_EXECUTE", "NoSchedule", "NoExecute", UNKNOWN}
    if gpus and not repelling and resource.get(path) != UNKNOWN:
        yield f"These GPU nodes accept any pod. Add a taint, such as {DEFAULT.taint}."


def encryption(resource: Declared) -> Iterator[str]:
    """Disks, file systems, queues and the cluster's Secrets are encrypted."""
    inputs, flags = resource.inputs, {}
    match resource.kind:
        case "LaunchTemplate" | "EC2NodeClass":
            disks = items(inputs, "blockDeviceMappings") + items(inputs, "spec.blockDeviceMappings")
            flags = {f"ebs.encrypted of {at(d, 'deviceName')}": at(d, "ebs.encrypted") for d in disks if at(d, "ebs")}
        case "Instance":
            flags = {
                f"encrypted of {at(d, 'deviceName')}": at(d, "encrypted") for d in items(inputs, "ebsBlockDevices")
            }
            flags["rootBlockDevice.encrypted"] = resource.get("rootBlockDevice.encrypted")
        case "Volume" | "FileSystem":
            flags = {"encrypted": resource.get("encrypted")}
        case "StorageClass" if resource.get("provisioner") in ("ebs.csi.aws.com", "ebs.csi.eks.amazonaws.com"):
            flags = {"parameters.encrypted": resource.get("parameters.encrypted")}
        case "Queue" if not resource.get("kmsMasterKeyId"):
            flags = {"sqsManagedSseEnabled": inputs.get("sqsManagedSseEnabled", True)}
        case "Cluster" if not resource.get("encryptionConfig"):
            yield "The cluster's Secrets are not encrypted with a key of yours. Give it an encryptionConfig."
    yield from (f"This would hold data unencrypted. Set {name} to true." for name, on in flags.items() if is_off(on))


def imdsv2(resource: Declared) -> Iterator[str]:
    """EC2 instances require IMDSv2, so they serve their credentials only to callers that hold a session token."""
    by_karpenter = resource.type == _NODE_CLASS
    options = resource.get("spec.metadataOptions" if by_karpenter else "metadataOptions")
    tokens = at(options, "httpTokens") or ("required" if by_karpenter else None)
    if tokens not in ("required", UNKNOWN) and at(options, "httpEndpoint") != "disabled":
        yield "These instances may answer IMDSv1. Set metadataOptions.httpTokens to required."


def _grants_everybody(policy: Any) -> bool:
    try:
        statements = at(json.loads(policy) if isinstance(policy, str) else policy, "Statement")
    except ValueError:
        return False
    for statement in statements if isinstance(statements, list) else [statements]:
        who = at(statement, "Principal.AWS") or at(statement, "Principal")
        everybody = "*" in (who if isinstance(who, list) else [who]) or at(statement, "NotPrincipal")
        if at(statement, "Effect") == "Allow" and everybody and not entries(statement, "Condition"):
            return True
    return False


def no_public_buckets(resource: Declared) -> Iterator[str]:
    """No bucket has a public ACL or policy, or a public access block with one of its four settings off."""
    if (acl := resource.get("acl")) in ("public-read", "public-read-write", "authenticated-read"):
        yield f"The ACL {acl} opens the bucket to people outside the account. Use private."
    if _grants_everybody(resource.get("policy")):
        yield "The policy allows every principal, without a condition. Name those that need the bucket."
    if resource.kind.endswith("PublicAccessBlock"):
        flags = ("blockPublicAcls", "blockPublicPolicy", "ignorePublicAcls", "restrictPublicBuckets")
        if gaps := [flag for flag in flags if is_off(resource.get(flag))]:
            yield f"This leaves public access possible. Set {', '.join(gaps)} to true."


def no_open_security_groups(resource: Declared) -> Iterator[str]:
    """No security group admits the internet: more than a /8 of public addresses, however it is split up."""
    is_rule = resource.kind == "SecurityGroupIngressRule" or resource.get("type") == "ingress"
    for rule in [resource.inputs] if is_rule else items(resource.inputs, "ingress"):
        sources = [
            *items(rule, "cidrBlocks"),
            *items(rule, "ipv6CidrBlocks"),
            at(rule, "cidrIpv4"),
            at(rule, "cidrIpv6"),
        ]
        ranges = []
        for source in sources:
            # A preview does not know every range yet.
            with suppress(ValueError):
                ranges.append(ip_network(str(source), strict=False))
        if admits_the_internet(ranges):
            yield f"This admits {', '.join(map(str, ranges))}. Name the networks or security groups that need it."


_STORES = ("aws:ebs/volume:", "aws:efs/fileSystem:", "aws:sqs/queue:", "kubernetes:storage.k8s.io/v1:StorageClass")
_GROUPS = ("aws:ec2/securityGroup", "aws:ec2/defaultSecurityGroup:", "aws:vpc/securityGroupIngressRule:")

POLICIES = (
    Policy("gpu-pools-tainted", (_NODE_GROUP, _NODE_POOL), gpu_pools_tainted),
    Policy("encryption", (*_INSTANCES, *_STORES, "aws:eks/cluster:"), encryption),
    Policy("imdsv2", _INSTANCES, imdsv2),
    Policy("no-public-buckets", ("aws:s3/",), no_public_buckets),
    Policy("no-open-security-groups", _GROUPS, no_open_security_groups),
)
