"""The manifests of a probe."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from gpuyard.kube.client import Json
from gpuyard.spec.names import DRA_DEVICE_CLASS, FAULTY_TAINT, QUEUE_LABEL, VALIDATION
from gpuyard.validation import probes
from gpuyard.validation.plan import Settings

VALIDATION_LABEL = "gpuyard.io/validation"
JOB_LABEL = "batch.kubernetes.io/job-name"
DATA = "/data"

_SCRIPTS = "/gpuyard-probes"
_RESULT = "/dev/termination-log"
_RENDEZVOUS_PORT = "29500"
_NOBODY = 65534


@dataclass(frozen=True)
class Probe:
    """One pod. `script` is a file of `probes/` and its arguments."""

    script: Sequence[str]
    node: str | None = None
    selector: Mapping[str, str] = field(default_factory=dict)
    devices: Mapping[str, int] = field(default_factory=dict)
    claims_gpus: bool = False
    annotations: Mapping[str, str] = field(default_factory=dict)
    environment: Mapping[str, str] = field(default_factory=dict)
    volume: Json | None = None
    """A volume's source, mounted at `DATA`."""
    team: str | None = None
    """Runs it in a team's namespace, as that team's rules allow."""
    queue: str | None = None
    """One of that team's queues, which brings its pool's tolerations."""
    shared_memory: bool = False
    """A `/dev/shm` of its own, which NCCL needs. Under MPS it would hide the one that CUDA needs."""
    ignores_taints: bool = False
    """Lets it onto its `node` while that is cordoned, or closed by any other taint."""

    @property
    def namespace(self) -> str:
        return self.team or VALIDATION


@dataclass(frozen=True)
class Manifests:
    """Of one run. All carry the label of its `part`, by which they are found and deleted."""

    settings: Settings
    part: str
    run: str
    deadline: float

    def metadata(self, name: str, **labels: str) -> Json:
        return {"name": name, "labels": {VALIDATION_LABEL: self.part, **labels}}

    def scripts(self) -> Json:
        return {"metadata": self.metadata(self.run), "data": probes.sources()}

    def service(self) -> Json:
        """Gives each pod a name, by which the other ranks find the first."""
        spec = {"clusterIP": "None", "selector": {VALIDATION_LABEL: self.part}, "publishNotReadyAddresses": True}
        return {"metadata": self.metadata(self.run), "spec": spec}

    def claim_template(self, gpus: int) -> Json:
        request = {"name": "gpus", "exactly": {"deviceClassName": DRA_DEVICE_CLASS, "count": gpus}}
        return {"metadata": self.metadata(self.run), "spec": {"spec": {"devices": {"requests": [request]}}}}

    def job(self, name: str, probe: Probe, first_rank: str) -> Json:
        pod = self._pod(self._container(probe, first_rank), unprivileged=bool(probe.team))
        pod |= {"hostname": name, "subdomain": self.run, "nodeSelector": dict(probe.selector)}
        pod["volumes"] = [
            {"name": "scripts", "configMap": {"name": self.run}},
            *([{"name": "shm", "emptyDir": {"medium": "Memory"}}] if probe.shared_memory else []),
            *([{"name": "data", **probe.volume}] if probe.volume else []),
        ]
        if not probe.team:
            closed = {"operator": "Exists"} | ({} if probe.ignores_taints else {"key": FAULTY_TAINT})
            pod |= {"priorityClassName": VALIDATION, "tolerations": [*self.settings.tolerations, closed]}
        if probe.node:
            # Not `nodeName`: the scheduler must agree that the node is free, and that its taints are tolerated.
            term = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": [probe.node]}]}
            required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}
            pod["affinity"] = {"nodeAffinity": required}
        if probe.claims_gpus:
            pod["resourceClaims"] = [{"name": "gpus", "resourceClaimTemplateName": self.run}]
        queued = {QUEUE_LABEL: probe.queue} if probe.queue else {}
        return self._job(self.metadata(name, **queued), pod, probe.annotations)

    def queued_job(self, name: str, pool: str, device: str | None) -> Json:
        """The least that a team could submit."""
        container = {"command": ["true"], "resources": _resources({device: 1} if device else {})}
        job = self._job(self.metadata(name, **{QUEUE_LABEL: pool}), self._pod(container, unprivileged=True), {})
        job["spec"]["suspend"] = True
        return job

    def _container(self, probe: Probe, first_rank: str) -> Json:
        script, *arguments = probe.script
        environment = {"GPUYARD_RESULT_FILE": _RESULT, "GPUYARD_SCRATCH": "/dev/shm", **probe.environment}
        if not probe.team:  # only our own namespace has the Service through which ranks find each other
            environment |= {"MASTER_ADDR": f"{first_rank}.{self.run}.{VALIDATION}.svc", "MASTER_PORT": _RENDEZVOUS_PORT}
        own_address = {"name": "POD_IP", "valueFrom": {"fieldRef": {"fieldPath": "status.podIP"}}}
        return {
            "command": ["python3", f"{_SCRIPTS}/{script}", f"--deadline={self.deadline:g}", *arguments],
            "env": [own_address, *({"name": name, "value": value} for name, value in environment.items())],
            "resources": _resources(probe.devices) | ({"claims": [{"name": "gpus"}]} if probe.claims_gpus else {}),
            "volumeMounts": [
                {"name": "scripts", "mountPath": _SCRIPTS},
                *([{"name": "shm", "mountPath": "/dev/shm"}] if probe.shared_memory else []),
                *([{"name": "data", "mountPath": DATA}] if probe.volume else []),
            ],
            "terminationMessagePath": _RESULT,
            "terminationMessagePolicy": "FallbackToLogsOnError",
        }

    def _pod(self, container: Json, *, unprivileged: bool) -> Json:
        security: Json = {"allowPrivilegeEscalation": False, "seccompProfile": {"type": "RuntimeDefault"}}
        if unprivileged:
            security |= {"runAsNonRoot": True, "runAsUser": _NOBODY, "capabilities": {"drop": ["ALL"]}}
        return {
            "containers": [{"name": "probe", "image": self.settings.image, "securityContext": security, **container}],
            "imagePullSecrets": [{"name": name} for name in self.settings.pull_secrets],
            "restartPolicy": "Never",
            "automountServiceAccountToken": False,
            "enableServiceLinks": False,
            "terminationGracePeriodSeconds": 1,
        }

    def _job(self, metadata: Json, pod: Json, annotations: Mapping[str, str]) -> Json:
        template = {
            "metadata": {"labels": {VALIDATION_LABEL: self.part}, "annotations": dict(annotations)},
            "spec": pod,
        }
        spec = {
            "backoffLimit": 0,
            # These two free the GPUs even if whoever started the Job is killed.
            "activeDeadlineSeconds": int(self.settings.wait_seconds + self.deadline) + 300,
            "ttlSecondsAfterFinished": int(self.settings.wait_seconds + self.deadline) + 300,
            "template": template,
        }
        return {"metadata": metadata, "spec": spec}


def _resources(devices: Mapping[str, int]) -> Json:
    return {"requests": {"cpu": "100m", "memory": "128Mi"}, "limits": {name: str(n) for name, n in devices.items()}}
