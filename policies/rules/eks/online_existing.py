"""Whether an EKS cluster that somebody else made can take what a stack file adds to it. The checks only read.

`check --online` reports their findings, and a preview refuses on their errors.
"""

import json
from collections.abc import Callable, Iterator
from typing import Any

import yaml
from botocore.exceptions import BotoCoreError, ClientError
from botocore.parsers import ResponseParserError

from gpuyard.kube.errors import ApiError
from gpuyard.kube.kubeconfig import user_contexts
from gpuyard.policies.rules.eks.online_existing_network import Clients, Wanted, finding, network_findings
from gpuyard.spec.findings import Finding
from gpuyard.spec.resolved import Cluster
from gpuyard.spec.sites.eks.existing import ADDED_BY_TAG
from gpuyard.spec.sites.eks.version_skew import minor
from gpuyard.spec.storage import FileSystemSpec, S3Spec

FAILURES = (BotoCoreError, ClientError, ResponseParserError, ValueError)


def wanted_by(cluster: Cluster) -> Wanted:
    """What the stack file needs of the cluster in its `existing.eks`."""
    existing = cluster.spec.existing
    assert existing and existing.eks
    eks, buckets = existing.eks, {name for name, store in cluster.storage.items() if isinstance(store, S3Spec)}
    return Wanted(
        name=cluster.name,
        context=existing.context,
        cluster=eks.cluster,
        version=eks.version,
        subnets=dict(eks.subnets),
        securityGroup=eks.security_group or "",
        createsNodes=any(pool.created for pool in cluster.pools.values()),
        installsKarpenter="karpenter" in cluster.addons,
        mountsFileSystems=any(isinstance(store, FileSystemSpec) for store in cluster.storage.values()),
        addons=[key for key, addon in cluster.addons.items() if addon.stage == "site"],
        principals={arn: team.name for team in cluster.teams.values() for arn in team.spec.aws_roles},
        identities=[
            name
            for name, team in cluster.teams.items()
            if team.spec.pod_role or team.spec.aws_policies or buckets & team.spec.volumes.keys()
        ],
    )


def inspect_cluster(wanted: Wanted, client: Clients) -> tuple[Any, list[Finding]]:
    """EKS's description of the cluster, or None if there is none, and the findings. A denied check gives a warning."""
    try:
        live = client("eks").describe_cluster(name=wanted["cluster"])["cluster"]
    except (*FAILURES, KeyError) as error:
        message = f"Could not look up the EKS cluster {wanted['cluster']}: {error}"
        return None, [finding("cluster", message, "Check the name, aws:region, and the account of your credentials.")]
    if live["status"] not in ("ACTIVE", "UPDATING"):
        return None, [finding("cluster", f"{wanted['cluster']} is {live['status']}.", "Wait until it is ACTIVE.")]
    checks: dict[str, Callable[[Wanted, Any, Clients], Iterator[Finding]]] = {
        "The cluster's settings": _settings,
        "The kubeconfig's context": _context,
        "EKS add-ons": _addons,
        "Access entries": _access_entries,
        "Pod identities": _pod_identities,
        "Subnets and security groups": network_findings,
    }
    findings: list[Finding] = []
    for subject, check in checks.items():
        try:
            findings.extend(check(wanted, live, client))
        except FAILURES as error:
            fix = "Use credentials for the cluster's account that may make this call."
            findings.append(Finding("not-checked", "warning", "existing.eks", f"{subject}: not checked. {error}", fix))
    return live, findings


def _settings(wanted: Wanted, live: Any, _: Clients) -> Iterator[Finding]:
    name, running = wanted["cluster"], live["version"]
    if running != wanted["version"]:
        fix = f'Set it to "{running}".'
        message = f"{name} runs Kubernetes {running}, and the file says {wanted['version']}."
        if minor(running) < minor(wanted["version"]):
            yield finding("version", f"{message} No node may be newer than the control plane.", fix)
        else:
            message += " Running pools stay as they are, but EKS creates a node group only at the cluster's version."
            yield finding("version", message, f"{fix} That replaces gpuyard's nodes, one pool at a time.", "warning")
    if wanted["createsNodes"] and live.get("kubernetesNetworkConfig", {}).get("ipFamily") == "ipv6":
        message = f"{name} gives its pods IPv6 addresses, and gpuyard sets nodes up only for IPv4."
        yield finding("cluster", message, "Use pools by `selector`.")
    if not _has_access_entries(live):
        needs = ["gpuyard's Karpenter"] * wanted["installsKarpenter"] + ["`awsRoles`"] * bool(wanted["principals"])
        fix = (
            f"Ask its owner to run `aws eks update-cluster-config --name {name} "
            "--access-config authenticationMode=API_AND_CONFIG_MAP`, which cannot be undone."
        )
        if needs:
            message = f"{name} has the authentication mode CONFIG_MAP, so no access entries for {' or '.join(needs)}."
            yield finding("cluster", message, fix)


def _has_access_entries(live: Any) -> bool:
    return bool(live.get("accessConfig", {}).get("authenticationMode", "CONFIG_MAP") != "CONFIG_MAP")


def _context(wanted: Wanted, live: Any, _: Clients) -> Iterator[Finding]:
    """Whether the context leads to that cluster. The rule `kube-context` reports one that is missing."""
    try:
        context = user_contexts()[0].get(wanted["context"])
    except ApiError:
        return
    if context and (server := str(context.cluster.get("server")).lower().rstrip("/")) != live["endpoint"].lower():
        message = (
            f"The context {wanted['context']} leads to {server}, and {wanted['cluster']} is at {live['endpoint']}."
        )
        fix = f"Run `aws eks update-kubeconfig --name {wanted['cluster']} --alias {wanted['context']}`."
        if ".eks." in server:
            yield finding("cluster", f"{message} Nodes would join one cluster, and queues be in the other.", fix)
        else:
            yield finding("cluster", message, f"{fix} If that is a tunnel to it, nothing is wrong.", "warning")


def _is_ours(wanted: Wanted, resource: Any) -> bool:
    return bool(resource.get("tags", {}).get(ADDED_BY_TAG) == wanted["name"])


def _addons(wanted: Wanted, live: Any, client: Clients) -> Iterator[Finding]:
    eks, name = client("eks"), wanted["cluster"]
    present = set(eks.get_paginator("list_addons").paginate(clusterName=name).search("addons"))
    for key in sorted(present.intersection(wanted["addons"])):
        if not _is_ours(wanted, eks.describe_addon(clusterName=name, addonName=key)["addon"]):
            message = f"{name} has the EKS add-on {key} already, and gpuyard would install it again."
            yield Finding("eks-cluster", "error", "existing.installed", message, f"Add {key} to `existing.installed`.")
    if "vpc-cni" in present:
        text = eks.describe_addon(clusterName=name, addonName="vpc-cni")["addon"].get("configurationValues")
        if json.dumps((yaml.safe_load(text or "") or {}).get("enableNetworkPolicy")) not in ("true", '"true"'):
            yield finding(
                "cluster",
                f"The VPC CNI of {name} does not enforce NetworkPolicies, so teams' pods can reach each other.",
                'Unless Calico or Cilium does, ask its owner to set the add-on\'s enableNetworkPolicy to "true".',
                "warning",
            )
    elif wanted["createsNodes"] and live.get("computeConfig", {}).get("enabled"):
        message = f"{name} uses EKS Auto Mode, whose networking serves only its own nodes. Others would not be Ready."
        yield finding("cluster", message, "Ask its owner to add the EKS add-ons vpc-cni, kube-proxy and coredns.")


def _access_entries(wanted: Wanted, live: Any, client: Clients) -> Iterator[Finding]:
    if not (wanted["principals"] and _has_access_entries(live)):
        return
    eks, name = client("eks"), wanted["cluster"]
    present = set(eks.get_paginator("list_access_entries").paginate(clusterName=name).search("accessEntries"))
    for arn, team in sorted(wanted["principals"].items()):
        if arn in present and not _is_ours(
            wanted, eks.describe_access_entry(clusterName=name, principalArn=arn)["accessEntry"]
        ):
            message = f"{arn} has an access entry in {name} already. EKS allows one, and gpuyard does not change it."
            fix = "Remove it here, and put one of that entry's Kubernetes groups under the team's `groups`."
            yield Finding("eks-cluster", "error", f"teams.{team}.awsRoles", message, fix)


def _pod_identities(wanted: Wanted, live: Any, client: Clients) -> Iterator[Finding]:
    eks, name = client("eks"), wanted["cluster"]
    for team in wanted["identities"]:
        listed = eks.list_pod_identity_associations(clusterName=name, namespace=team, serviceAccount="default")
        for each in listed["associations"]:
            found = eks.describe_pod_identity_association(clusterName=name, associationId=each["associationId"])
            if not _is_ours(wanted, found["association"]):
                role = found["association"]["roleArn"]
                message = f"The service account {team}/default has the IAM role {role} already. EKS allows one."
                fix = f"Delete the association {each['associationId']}, and write `podRole: {role}` to keep the role."
                yield Finding("eks-cluster", "error", f"teams.{team}", message, fix)
