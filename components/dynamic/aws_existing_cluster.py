"""Looks up an EKS cluster that somebody else made, and refuses at preview what it could not take."""

from functools import cache
from typing import Any, NotRequired

import pulumi
from pulumi.dynamic import CheckResult, Resource

from gpuyard.components.dynamic.aws_session import ClusterInputs, client
from gpuyard.components.dynamic.provider import Provider, checked, say

_FOUND = ("version", "vpcId", "securityGroup", "endpoint", "certificateAuthority", "serviceCidr")


class ExistingClusterInputs(ClusterInputs):
    wanted: Any
    """A `policies.rules.eks.online_existing_network.Wanted`."""
    version: str
    # `check` adds these, and replaces `version` with the control plane's.
    vpcId: NotRequired[str]
    securityGroup: NotRequired[str]
    endpoint: NotRequired[str]
    certificateAuthority: NotRequired[str]
    serviceCidr: NotRequired[str]


class ExistingClusterProvider(Provider[ExistingClusterInputs]):
    """Only reads. Its `check` adds what it finds to the inputs, so that a first preview knows those values too."""

    id_key = "cluster"
    watched = ("region", "cluster", *_FOUND)

    def on_check(self, old: ExistingClusterInputs | None, new: ExistingClusterInputs) -> CheckResult:
        from gpuyard.policies.rules.eks.online_existing import inspect_cluster

        live, findings = inspect_cluster(new["wanted"], cache(lambda service: client(service, new["region"])))
        for each in findings:
            if each.severity == "warning":
                say(each.text())
        problems = [each.text() for each in findings if each.severity == "error"]
        if not live:
            return checked(new, *problems)
        network = live["resourcesVpcConfig"]
        found = {
            "version": live["version"],
            "vpcId": network["vpcId"],
            "securityGroup": new["wanted"]["securityGroup"] or network["clusterSecurityGroupId"],
            "endpoint": live["endpoint"],
            "certificateAuthority": live["certificateAuthority"]["data"],
            "serviceCidr": live["kubernetesNetworkConfig"].get("serviceIpv4Cidr", ""),
        }
        return checked({**new, **found}, *problems)


class ExistingCluster(Resource, module="gpuyard", name="ExistingCluster"):
    """The cluster that `wanted` names. Whatever uses one of its outputs waits for its checks."""

    cluster: pulumi.Output[str]
    version: pulumi.Output[str]
    """The version that the control plane runs."""
    vpcId: pulumi.Output[str]
    securityGroup: pulumi.Output[str]
    endpoint: pulumi.Output[str]
    certificateAuthority: pulumi.Output[str]
    serviceCidr: pulumi.Output[str]

    def __init__(self, name: str, region: str, wanted: Any, opts: pulumi.ResourceOptions) -> None:
        # `gpuyard plan` runs no provider, and then takes the file's word for the version.
        props = {**dict.fromkeys(_FOUND), "version": wanted["version"], "region": region, "cluster": wanted["cluster"]}
        super().__init__(ExistingClusterProvider(), name, {**props, "wanted": wanted}, opts)
