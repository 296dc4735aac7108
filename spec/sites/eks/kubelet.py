"""A pool's kubelet settings. Keys and values are spelled as in Kubernetes' KubeletConfiguration."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveInt, model_validator

from gpuyard.spec.base import AnyCase, Model, refuse
from gpuyard.spec.quantity import MIB, cpu_quantity
from gpuyard.spec.size import Size, parse_size
from gpuyard.spec.thresholds import Duration

_IN_NODE_CLASS = {
    *("maxPods", "kubeReserved", "systemReserved", "evictionHard", "evictionSoft", "evictionSoftGracePeriod"),
    *("evictionMaxPodGracePeriod", "imageGCHighThresholdPercent", "imageGCLowThresholdPercent", "cpuCFSQuota"),
}
"""The settings that an EC2NodeClass has fields for. Karpenter sizes nodes by them, and they override the user data."""
_GC_HIGH, _GC_LOW = 85, 80


def _millicores(value: Any) -> str:
    if not (match := re.fullmatch(r"(\d{1,7})m|\d{1,4}(\.\d{1,3})?", str(value).strip())):
        refuse("kubelet", f"{value!r} is not an amount of CPU.", "Write cores or millicores, such as 2 or 500m.")
    return cpu_quantity(int(match[1]) if match[1] else round(float(match[0]) * 1000))


def _threshold(value: Any) -> str:
    text = str(value).strip()
    if not re.fullmatch(r"\d{1,2}(\.\d{1,2})?%|[1-9]\d*([kMGT]|[KMGT]i)?", text):
        refuse("kubelet", f"{value!r} is not an eviction threshold.", "Write one such as 500Mi or 5%.")
    return text


def _text(value: Any) -> Any:
    return str(value).lower() if isinstance(value, int) else value


_Signal = Literal[
    "memory.available",
    "nodefs.available",
    "nodefs.inodesFree",
    "imagefs.available",
    "imagefs.inodesFree",
    "pid.available",
]
_Thresholds = dict[_Signal, Annotated[str, BeforeValidator(_threshold, json_schema_input_type=str | int)]]
_Option = Annotated[str, BeforeValidator(_text, json_schema_input_type=str | bool | int)]
_Switch = Annotated[Literal["true", "false"], BeforeValidator(_text, json_schema_input_type=str | bool)]
_CpuOption = Literal[
    "full-pcpus-only", "distribute-cpus-across-numa", "strict-cpu-reservation", "prefer-align-cpus-by-uncorecache"
]
_Percent = Annotated[int, Field(ge=0, le=100)]


class ReservedSpec(Model):
    """Resources of each node that pods cannot request."""

    cpu: Annotated[str, BeforeValidator(_millicores, json_schema_input_type=str | float)] | None = Field(
        None, description="Cores or millicores, such as 2 or 500m."
    )
    memory: Size | None = Field(None, description="Memory, such as 2Gi.")
    ephemeral_storage: Size | None = Field(None, alias="ephemeral-storage", description="Disk, such as 10Gi.")


class KubeletSpec(Model):
    """Settings for each node's kubelet. One that is left out keeps the AMI's value."""

    cpu_manager_policy: Annotated[Literal["none", "static"] | None, AnyCase] = Field(
        None, description="`static` gives Guaranteed pods that request whole CPUs their own cores."
    )
    cpu_manager_policy_options: dict[_CpuOption, _Switch] = Field({}, description="Options of the `static` policy.")
    topology_manager_policy: Annotated[
        Literal["none", "best-effort", "restricted", "single-numa-node"] | None, AnyCase
    ] = Field(None, description="How strictly a pod's CPUs and devices are kept on the same NUMA nodes.")
    topology_manager_scope: Annotated[Literal["container", "pod"] | None, AnyCase] = Field(
        None, description="Whether each container or the whole pod is aligned."
    )
    topology_manager_policy_options: dict[Literal["prefer-closest-numa-nodes", "max-allowable-numa-nodes"], _Option] = (
        Field({}, description="Options of the topology manager.")
    )
    max_pods: Annotated[int, Field(ge=1, le=1000)] | None = Field(
        None, description="The most pods on a node, DaemonSets included."
    )
    kube_reserved: ReservedSpec | None = Field(None, description="Kept for the kubelet and containerd.")
    system_reserved: ReservedSpec | None = Field(None, description="Kept for the operating system.")
    eviction_hard: _Thresholds = Field({}, description="Thresholds below which pods are evicted at once.")
    eviction_soft: _Thresholds = Field({}, description="Thresholds below which pods are evicted after a time.")
    eviction_soft_grace_period: dict[_Signal, Duration] = Field({}, description="That time, for each soft threshold.")
    eviction_max_pod_grace_period: NonNegativeInt | None = Field(
        None, description="The most seconds that a pod gets to stop in a soft eviction."
    )
    image_gc_high_threshold_percent: _Percent | None = Field(
        None, alias="imageGCHighThresholdPercent", description="How full the disk is when unused images are deleted."
    )
    image_gc_low_threshold_percent: _Percent | None = Field(
        None, alias="imageGCLowThresholdPercent", description="How full the disk is when that deletion stops."
    )
    cpu_cfs_quota: bool | None = Field(None, alias="cpuCFSQuota", description="Whether CPU limits are enforced.")
    container_log_max_size: Size | None = Field(None, description="The size at which a container's log is rotated.")
    container_log_max_files: Annotated[int, Field(ge=2)] | None = Field(
        None, description="How many log files are kept for each container."
    )
    pod_pids_limit: PositiveInt | None = Field(None, description="The most processes and threads in a pod.")
    max_parallel_image_pulls: PositiveInt | None = Field(None, description="The most images pulled at once.")
    registry_pull_qps: NonNegativeInt | None = Field(
        None, alias="registryPullQPS", description="The most pulls started in a second. 0 is no limit."
    )
    single_process_oom_kill: bool | None = Field(
        None, alias="singleProcessOOMKill", description="Kills one process, not the container, when memory runs out."
    )

    @model_validator(mode="after")
    def _the_kubelet_would_start(self) -> Self:
        high, low = self.image_gc_high_threshold_percent, self.image_gc_low_threshold_percent
        high, low = _GC_HIGH if high is None else high, _GC_LOW if low is None else low
        if low >= high:
            fix = f"Set both thresholds. By default they are {_GC_HIGH} and {_GC_LOW}."
            refuse("kubelet", f"imageGCLowThresholdPercent ({low}) must be below the high one ({high}).", fix)
        if odd := sorted(self.eviction_soft.keys() ^ self.eviction_soft_grace_period.keys()):
            message = f"{odd[0]} must be in both evictionSoft and evictionSoftGracePeriod."
            refuse("kubelet", message, "Give each soft threshold a grace period.")
        if self.cpu_manager_policy_options and self.cpu_manager_policy != "static":
            refuse("kubelet", "Only the static CPU manager takes options.", "Add `cpuManagerPolicy: static`.")
        for name, value in self.topology_manager_policy_options.items():
            closest = name == "prefer-closest-numa-nodes"
            if not (value in ("true", "false") if closest else value.isdecimal() and int(value) >= 8):
                refuse(
                    "kubelet", f"{name} cannot be {value!r}.", f"Write {'true or false' if closest else '8 or more'}."
                )
        memory = self.eviction_hard.get("memory.available", "")
        if memory.isdecimal():
            refuse("kubelet", f"memory.available is {memory} bytes.", "Add a unit, as in 500Mi.")
        return self

    @property
    def config(self) -> dict[str, Any]:
        """The settings as fields of a KubeletConfiguration."""
        config = self.model_dump(mode="json", by_alias=True, exclude_defaults=True)
        if periods := self.eviction_soft_grace_period:
            config["evictionSoftGracePeriod"] = {signal: f"{round(seconds)}s" for signal, seconds in periods.items()}
        return {key: value for key, value in config.items() if value != {}}

    def for_karpenter(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """`config` in two parts: the EC2NodeClass's `kubelet`, and the rest, which goes into its user data."""
        known = {key: value for key, value in self.config.items() if key in _IN_NODE_CLASS}
        return known, {key: value for key, value in self.config.items() if key not in known}

    def eviction_mib(self, memory_mib: int) -> int | None:
        """The memory that the kubelet keeps free on a node that has `memory_mib`, if `evictionHard` says."""
        if not (threshold := self.eviction_hard.get("memory.available")):
            return None
        return int(memory_mib * float(threshold[:-1]) / 100) if "%" in threshold else parse_size(threshold) // MIB
