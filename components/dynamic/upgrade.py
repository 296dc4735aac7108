"""Which Kubernetes version a control plane has after an update. One that it cannot reach is refused at preview."""

import pulumi
from pulumi.dynamic import CheckFailure, CheckResult, CreateResult, DiffResult, Resource, ResourceProvider, UpdateResult

from gpuyard.components.dynamic.aws_session import Props, client
from gpuyard.spec.sites.eks.version_skew import step_problem
from gpuyard.spec.sites.eks.versions import EKS


class UpgradeGateProvider(ResourceProvider):
    serialize_as_secret_always = False

    def check(self, _olds: Props, news: Props) -> CheckResult:
        # EKS is asked, since the last update may have failed before the control plane moved, or AWS may have moved it.
        if "version" not in _olds:
            problem = None
        elif news.get("keepRunning"):
            news = news | {"version": _running_version(news) or _olds["version"]}
            problem = None if news["version"] in EKS else _unknown(news["version"])
        else:
            running = _running_version(news) if _olds["version"] != news["version"] else None
            problem = step_problem(running, news["version"]) if running else None
        return CheckResult(news, [CheckFailure("version", problem)] if problem else [])

    def create(self, props: Props) -> CreateResult:
        return CreateResult(props["cluster"], props)

    def diff(self, _id: str, _olds: Props, _news: Props) -> DiffResult:
        return DiffResult(changes=_olds["version"] != _news["version"])

    def update(self, _id: str, _olds: Props, _news: Props) -> UpdateResult:
        return UpdateResult(_news)


def _unknown(version: str) -> str:
    return (
        f"The cluster runs Kubernetes {version}, for which gpuyard has no node image and add-ons. "
        f'Set eks.version to "{version}", and give eks.image and eks.addons.'
    )


def _running_version(props: Props) -> str | None:
    eks = client("eks", props["region"])
    try:
        return str(eks.describe_cluster(name=props["cluster"])["cluster"]["version"])
    except eks.exceptions.ResourceNotFoundException:
        return None


class UpgradeGate(Resource, module="gpuyard", name="UpgradeGate"):
    """With `keep_running`, the given version is only for a new cluster."""

    version: pulumi.Output[str]
    """Known in a preview too, since the provider's `check` decides it."""

    def __init__(
        self, name: str, region: str, cluster: str, version: str, opts: pulumi.ResourceOptions, *, keep_running: bool
    ) -> None:
        props = {"region": region, "cluster": cluster, "version": version, "keepRunning": keep_running}
        super().__init__(UpgradeGateProvider(), name, props, opts)
