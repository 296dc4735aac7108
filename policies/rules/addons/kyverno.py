"""Rules on Kyverno."""

from gpuyard.policies.registry import Problem, Problems, cluster_rule
from gpuyard.spec.addons.services.kyverno import KyvernoSpec
from gpuyard.spec.resolved import Cluster


def _settings(cluster: Cluster) -> KyvernoSpec:
    settings: KyvernoSpec = cluster.settings_of("kyverno")
    return settings


@cluster_rule("signer")
def signers_sign_something_definite(cluster: Cluster) -> Problems:
    """A signer has a key, or an issuer and a subject. On Docker Hub, it signs for one organisation."""
    for name, signer in _settings(cluster).signers.items():
        if signer.registry == "docker.io" or f"{signer.registry}/".startswith("docker.io/library/"):
            message = "These images can be named without a registry or organisation, and would then go unchecked."
            yield Problem(f"services.kyverno.signers.{name}.registry", message, "Name one such as docker.io/acme.")


@cluster_rule("no-effect", "warning")
def something_is_verified(cluster: Cluster) -> Problems:
    if not _settings(cluster).signers:
        yield Problem("services.kyverno", "Without signers, no image is verified.", "Add one under `signers`.")
