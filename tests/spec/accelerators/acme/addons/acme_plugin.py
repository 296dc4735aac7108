from gpuyard.spec.addons.chart import Chart
from gpuyard.spec.addons.opening import Opening
from gpuyard.spec.addons.record import Addon


def _serves(pool):
    return pool.accelerator is not None and pool.accelerator.key == "acme"


_CHART = Chart(
    key="acme-plugin",
    repository="https://charts.acme.example",
    version="1.0.0",
    images=(),
    pull_secrets={},
    upgrade_crds=False,
)

ADDON = Addon(
    key="acme-plugin",
    component="gpuyard.components.acme:DevicePlugin",
    stage="devices",
    when=lambda cluster: any(map(_serves, cluster.pools.values())),
    needs=(),
    namespace="kube-system",
    pod_security=None,
    charts=(_CHART,),
    pods=(),
    monitors=(),
    job_kinds=(),
    access=Opening(),
    serves=_serves,
)
