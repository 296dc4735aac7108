"""Rules on add-ons that apply only on EKS."""

from gpuyard.policies.overrides import UNSET, changed_values, dropped_tolerations
from gpuyard.policies.registry import Problem, Problems, cluster_rule
from gpuyard.policies.rules.clear_secrets import secrets_in
from gpuyard.spec.addons.chart import value_at
from gpuyard.spec.quantity import GIB, bytes_quantity
from gpuyard.spec.resolved import Cluster
from gpuyard.spec.sites.eks import nodes as eks_nodes
from gpuyard.spec.sites.eks.network import partition_of, region_of
from gpuyard.spec.sites.eks.system_pods import BASE_PODS


@cluster_rule("chart-override")
def autoscalers_keep_their_cluster(cluster: Cluster) -> Problems:
    relied_on = (
        ("karpenter.settings.clusterName", cluster.name, "Karpenter's IAM rights are for this cluster alone."),
        ("karpenter.settings.interruptionQueue", UNSET, "gpuyard creates the SQS queue, and the right to read it."),
        ("cluster-autoscaler.autoDiscovery.clusterName", cluster.name, "The autoscaler would find no node group."),
    )
    yield from changed_values(cluster, relied_on)


@cluster_rule("addon-values")
def addon_values_keep_the_cluster_whole(cluster: Cluster) -> Problems:
    """An EKS add-on's values leave network policies and pods' addresses working, and use EKS's name for replicas."""
    if not (eks := cluster.spec.eks):
        return
    relied_on = {
        "enableNetworkPolicy": ("true", "Without it, no team's NetworkPolicy is enforced."),
        "env.AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG": ("false", "With no ENIConfig, no new node would get addresses."),
    }
    if any(zone.extra for zone in eks.subnets.values()):
        relied_on["env.ENABLE_SUBNET_DISCOVERY"] = ("true", "Without it, the VPC CNI does not find the extra subnets.")
    for path, (needed, why) in relied_on.items():
        if (value := value_at(eks.addon_values("vpc-cni"), path)) is not None and str(value).lower() != needed:
            yield Problem(f"eks.addons.vpc-cni.values.{path}", f"This must stay {needed}. {why}", "Remove it.")
    for name, wrong, right in (("coredns", "replicas", "replicaCount"), ("metrics-server", "replicaCount", "replicas")):
        if wrong in eks.addon_values(name):
            yield Problem(f"eks.addons.{name}.values.{wrong}", f"EKS's {name} has no `{wrong}`.", f"Write `{right}`.")


@cluster_rule("exposed-secret", "warning")
def addon_values_hold_no_secret(cluster: Cluster) -> Problems:
    for name, addon in sorted(cluster.spec.eks.addons.items()) if cluster.spec.eks else ():
        for path, _ in secrets_in(addon.values, ["eks", "addons", name, "values"]):
            message = "This looks like a secret, and anybody who may describe the EKS add-on can read it."
            yield Problem(path, message, "If it is one, remove it. If the file was shared, revoke it.")


@cluster_rule("no-effect", "warning")
def configured_addons_are_installed(cluster: Cluster) -> Problems:
    for name, addon in sorted(cluster.spec.eks.addons.items()) if cluster.spec.eks else ():
        if addon.values and name not in BASE_PODS and name not in cluster.addons:
            yield Problem(f"eks.addons.{name}.values", f"Nothing in this file installs {name}.", "Remove these values.")


@cluster_rule("chart-list")
def efa_plugin_keeps_its_tolerations(cluster: Cluster) -> Problems:
    pools = (pool for pool in cluster.pools.values() if pool.fabric and pool.fabric.spec.kind == "efa")
    yield from dropped_tolerations(cluster, "aws-efa-k8s-device-plugin.tolerations", pools)


@cluster_rule("service-needs")
def workflows_reach_their_object_store(cluster: Cluster) -> Problems:
    argo, eks = cluster.settings_of("argo-workflows"), cluster.spec.eks
    # gpuyard knows S3's addresses only in a VPC that it creates.
    if argo and eks and not argo.egress and (eks.vpc or argo.object_stores):
        message = "Each step of a workflow connects to the object store, which teams' network policies deny."
        yield Problem("services.argoWorkflows", message, "List the addresses in `egress`, as {cidr, ports}.")


@cluster_rule("dataset-cache")
def caches_fit_the_disks(cluster: Cluster) -> Problems:
    """On EKS, a pool's Fluid caches fit on its nodes' NVMe disks."""
    fluid = cluster.settings_of("fluid")
    for name, dataset in fluid.datasets.items() if fluid and cluster.spec.eks else ():
        path, pool = f"services.fluid.datasets.{name}", cluster.pools.get(dataset.pool)
        if not pool:
            continue
        if not eks_nodes.uses_local_disks(pool):
            message = f"The nodes of {pool.name} use no local NVMe disks, so the cache would be on EBS."
            yield Problem(f"{path}.pool", message, "Choose a pool whose instance type has NVMe disks.")
            continue
        # Images are on the same disks, and the kubelet evicts pods when the disks are much fuller than this.
        room = eks_nodes.ephemeral_gib(pool) * 8 // 10 * GIB
        total = sum(other.size for other in fluid.datasets.values() if other.pool == pool.name)
        if total > room:
            message = f"Caches of {bytes_quantity(total)} leave too little of a node's disks to images and jobs."
            yield Problem(f"{path}.size", message, f"Keep the caches on {pool.name} within {room // GIB}Gi together.")


@cluster_rule("backup")
def replica_is_in_another_region(cluster: Cluster) -> Problems:
    """On EKS, Velero's replica bucket is in another region of the cluster's partition."""
    velero, eks = cluster.settings_of("velero"), cluster.spec.eks
    if velero and eks and not velero.object_store and (replica := velero.replica_region):
        region = region_of(eks.zones[0])
        if replica == region or partition_of(replica) != partition_of(region):
            message = f"A bucket in {region} cannot be replicated to {replica}."
            yield Problem("services.velero.replicaRegion", message, "Choose a neighbouring region.")
