"""Services: what each needs and lacks, and names that lead nowhere."""

from collections.abc import Iterable, Iterator

from gpuyard.policies.registry import Problem, Problems, cluster_rule
from gpuyard.spec.addons.selection import reserved_namespaces
from gpuyard.spec.addons.services.argo_cd import ArgoCdSpec
from gpuyard.spec.addons.services.argo_workflows import ArgoWorkflowsSpec
from gpuyard.spec.addons.services.external_secrets import ExternalSecretsSpec
from gpuyard.spec.addons.services.falco import FalcoSpec
from gpuyard.spec.addons.services.fluid import DatasetSpec, FluidSpec
from gpuyard.spec.addons.services.istio import IstioSpec
from gpuyard.spec.addons.services.kyverno import KyvernoSpec
from gpuyard.spec.addons.services.mlflow import MlflowSpec
from gpuyard.spec.addons.services.opencost import OpencostSpec
from gpuyard.spec.addons.services.velero import VeleroSpec
from gpuyard.spec.findings import suggest
from gpuyard.spec.quantity import GIB, bytes_quantity
from gpuyard.spec.resolved import Cluster
from gpuyard.spec.sites.eks import nodes as eks_nodes
from gpuyard.spec.sites.eks.network import partition_of, region_of
from gpuyard.spec.storage import SharedSpec
from gpuyard.spec.versions import ISTIO_HUB

_OWN_STORE = "Give `objectStore` the endpoint, bucket and keys of an S3-compatible store."


@cluster_rule("service-needs")
def services_have_a_place_for_data(cluster: Cluster) -> Problems:
    """On an existing cluster, a service is given the database and object store it needs, and asks nothing of AWS."""
    spec = cluster.spec.services
    mlflow = spec.find(MlflowSpec)
    velero = spec.find(VeleroSpec)
    argo_workflows = spec.find(ArgoWorkflowsSpec)
    external_secrets = spec.find(ExternalSecretsSpec)
    if not cluster.spec.existing:
        return
    for key, service in (("mlflow", mlflow), ("velero", velero)):
        if service and not service.object_store:
            yield Problem(f"services.{key}", f"{key} needs an object store, and only on EKS is one made.", _OWN_STORE)
    if mlflow and not mlflow.database:
        message = "mlflow needs a PostgreSQL database, and only on EKS is one made."
        yield Problem("services.mlflow", message, "Give `database` the host and password of one.")
    if argo_workflows and (lacking := sorted(cluster.teams.keys() - argo_workflows.object_stores.keys())):
        message = f"Workflows need an object store for their artifacts, and there is none for {', '.join(lacking)}."
        yield Problem("services.argoWorkflows", message, _OWN_STORE.replace("objectStore", "objectStores.TEAM"))
    if external_secrets:
        message = "External Secrets reads AWS Secrets Manager with EKS Pod Identity, which this cluster does not have."
        yield Problem("services.externalSecrets", message, "Remove it. For another provider, use `services.custom`.")
    for key, custom in spec.custom.items():
        if custom.bucket:
            fix = "Remove `bucket`, and name an object store of your own in `values`."
            yield Problem(f"services.custom.{key}.bucket", "gpuyard makes a bucket for a service only on EKS.", fix)


@cluster_rule("service-needs")
def services_reach_what_they_need(cluster: Cluster) -> Problems:
    """A service can reach what it reports to, and teams may run the containers that it adds to their pods."""
    spec, monitoring = cluster.spec.services, cluster.spec.monitoring
    opencost = spec.find(OpencostSpec)
    falco = spec.find(FalcoSpec)
    istio = spec.find(IstioSpec)
    argo, eks = spec.find(ArgoWorkflowsSpec), cluster.spec.eks
    if argo and not argo.egress and (not eks or eks.vpc or argo.object_stores):
        where = "the object store" if eks else "the API server and the object store"
        message = f"Each step connects to {where}, which teams' network policies deny."
        yield Problem("services.argoWorkflows", message, "List the addresses in `egress`, as {cidr, ports}.")
    readers = (
        ("opencost", "Prometheus", opencost, opencost and opencost.prometheus_url),
        ("falco", "Alertmanager", falco, falco and falco.alertmanager_url),
    )
    for key, server, service, address in readers:
        if service and not address and (monitoring.existing or not monitoring.enabled):
            message = f"{key} needs {server}, and this stack installs none."
            yield Problem(f"services.{key}", message, f"Give your own as `{server.lower()}Url`.")
    trusted = cluster.spec.security.registries
    for key, service_on, source in (("argoWorkflows", argo, "quay.io/argoproj"), ("istio", istio, ISTIO_HUB)):
        if service_on and not cluster.spec.mirror.images and not {"*", source, source.partition("/")[0]} & {*trusted}:
            message = f"It adds a container from {source} to teams' pods, which would then be refused."
            yield Problem(f"services.{key}", message, f"Add {source} to `security.registries`.")


def _named_teams(cluster: Cluster) -> Iterator[tuple[str, Iterable[str]]]:
    spec = cluster.spec.services
    mlflow = spec.find(MlflowSpec)
    argo_workflows = spec.find(ArgoWorkflowsSpec)
    istio = spec.find(IstioSpec)
    argo_cd = spec.find(ArgoCdSpec)
    if mlflow:
        yield "mlflow.teams", mlflow.teams or ()
    if argo_workflows:
        yield "argoWorkflows.objectStores", argo_workflows.object_stores
    if argo_cd:
        yield "argoCd.repositories", argo_cd.repositories
    for name, route in istio.routes.items() if istio else ():
        yield f"istio.routes.{name}.team", [route.team]
    for key, custom in spec.custom.items():
        yield f"custom.{key}.teams", custom.teams or ()


@cluster_rule("service-reference")
def teams_are_declared(cluster: Cluster) -> Problems:
    """Services name declared teams, stores and pools."""
    for path, names in _named_teams(cluster):
        for team in sorted(set(names) - cluster.teams.keys()):
            yield Problem(
                f"services.{path}", f"There is no team {team!r}.", suggest(team, cluster.teams) or "Declare it."
            )
    shared = [name for name, store in cluster.storage.items() if isinstance(store, SharedSpec)]
    for name, dataset in _datasets(cluster):
        for key, noun, typed, valid in (
            ("store", "shared store", dataset.store, shared),
            ("pool", "pool", dataset.pool, list(cluster.pools)),
        ):
            if typed not in valid:
                path = f"services.fluid.datasets.{name}.{key}"
                yield Problem(path, f"There is no {noun} {typed!r}.", suggest(typed, valid) or "Declare it.")


@cluster_rule("service-name")
def names_are_free(cluster: Cluster) -> Problems:
    """What a service makes is not named like a namespace, claim or Service that the cluster already has."""
    spec = cluster.spec.services
    istio = spec.find(IstioSpec)
    services = {key for key, addon in cluster.addons_in_use.items() if addon.stage == "services"}
    taken = reserved_namespaces(cluster) | cluster.teams.keys() | services
    for key in spec.custom:
        if key in taken or key.startswith(("kube-", "gpuyard-")):
            message = f"A service is a namespace of its name, and {key} is a team's or the platform's."
            yield Problem(f"services.custom.{key}", message, "Choose another name, and give the chart's as `chart`.")
    for name, _ in _datasets(cluster):
        if name in cluster.storage or name.startswith("source-"):
            message = f"A dataset is a claim of its name, and {name} is kept for a store's."
            yield Problem(f"services.fluid.datasets.{name}", message, f"Call it cached-{name}.")
    for name, route in istio.routes.items() if istio else ():
        team = cluster.teams.get(route.team)
        if name in route.servers or (team and name in team.spec.workloads):
            message = f"A route is a Service of its name, and {name} is already a server's."
            yield Problem(f"services.istio.routes.{name}", message, "Name the route and its servers differently.")


def _datasets(cluster: Cluster) -> Iterable[tuple[str, DatasetSpec]]:
    fluid = cluster.spec.services.find(FluidSpec)
    return fluid.datasets.items() if fluid else ()


@cluster_rule("route")
def routes_lead_to_single_nodes(cluster: Cluster) -> Problems:
    """A route's weights add up to 100, and it leads to no job, notebook or server that spans nodes."""
    istio = cluster.spec.services.find(IstioSpec)
    for name, route in istio.routes.items() if istio else ():
        workloads = cluster.teams[route.team].spec.workloads if route.team in cluster.teams else {}
        for server in sorted(route.servers & workloads.keys()):
            if workloads[server].kind != "server" or getattr(workloads[server], "nodes", 1) != 1:
                message = f"{server} is not a server on one node. Only those get a sidecar: it would slow NCCL."
                yield Problem(f"services.istio.routes.{name}", message, "Route to a server that runs on one node.")


@cluster_rule("dataset-cache")
def caches_have_disks(cluster: Cluster) -> Problems:
    """A cache is on a pool that always has nodes, and fits their local disks."""
    for name, dataset in _datasets(cluster):
        path, pool = f"services.fluid.datasets.{name}", cluster.pools.get(dataset.pool)
        if not pool:
            continue
        if not pool.min_nodes:
            message = f"The pool {pool.name} may have no nodes, and a cache goes with its node."
            yield Problem(f"{path}.pool", message, "Choose a pool with a minimum of 1 or more.")
        if not cluster.spec.eks:
            if not dataset.path:
                yield Problem(path, "gpuyard cannot know where these nodes mount their NVMe disks.", "Add `path`.")
        elif not eks_nodes.uses_local_disks(pool):
            message = f"The nodes of {pool.name} use no local NVMe disks, so the cache would be on EBS."
            yield Problem(f"{path}.pool", message, "Choose a pool whose instance type has them.")
        else:
            # The kubelet evicts pods when the disk is fuller, and images are on it too.
            room = eks_nodes.ephemeral_gib(pool) * 8 // 10 * GIB
            total = sum(other.size for _, other in _datasets(cluster) if other.pool == pool.name)
            if total > room:
                message = f"Caches of {bytes_quantity(total)} leave too little of a node's disks to images and jobs."
                yield Problem(f"{path}.size", message, f"Keep those on {pool.name} within {room // GIB}Gi together.")


@cluster_rule("backup")
def backups_last(cluster: Cluster) -> Problems:
    """Backups are kept for a day or more, and a replica is of gpuyard's bucket, in another region of its partition."""
    velero, eks = cluster.spec.services.find(VeleroSpec), cluster.spec.eks
    if velero and velero.keep < 86400:
        message = "Each backup would be deleted within a day."
        yield Problem("services.velero.keep", message, "Write 1d or more. `m` is minutes, not months.")
    if velero and (replica := velero.replica_region):
        path, home = "services.velero.replicaRegion", region_of(eks.zones[0]) if eks else None
        if velero.object_store or not home:
            yield Problem(path, "Only a bucket that gpuyard makes on EKS can be replicated.", "Remove it.")
        elif replica == home or partition_of(replica) != partition_of(home):
            yield Problem(
                path, f"A bucket in {home} cannot be replicated to {replica}.", "Choose a neighbouring region."
            )


@cluster_rule("signer")
def signers_sign_something_definite(cluster: Cluster) -> Problems:
    """A signer has a key, or an issuer and a subject, and on Docker Hub one organisation."""
    kyverno = cluster.spec.services.find(KyvernoSpec)
    for name, signer in kyverno.signers.items() if kyverno else ():
        if signer.registry == "docker.io" or f"{signer.registry}/".startswith("docker.io/library/"):
            message = "These images can be named without a registry or organisation, and would then go unchecked."
            yield Problem(f"services.kyverno.signers.{name}.registry", message, "Name one such as docker.io/acme.")


@cluster_rule("no-effect", "warning")
def services_do_something(cluster: Cluster) -> Problems:
    spec = cluster.spec.services
    kyverno = spec.find(KyvernoSpec)
    fluid = spec.find(FluidSpec)
    if kyverno and not kyverno.signers:
        yield Problem("services.kyverno", "Without signers, no image is verified.", "Add one under `signers`.")
    if fluid and not fluid.datasets:
        yield Problem("services.fluid", "Without datasets, nothing is cached.", "Add one under `datasets`.")
    for name, dataset in _datasets(cluster):
        if not any(
            dataset.store in team.spec.volumes and dataset.pool in team.pools for team in cluster.teams.values()
        ):
            message = (
                f"No team has both the volume {dataset.store} and quota in {dataset.pool}, so none gets this claim."
            )
            yield Problem(f"services.fluid.datasets.{name}", message, "Give one team the volume and the quota.")
