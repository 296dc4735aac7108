"""NVIDIA's alerts, admission rules and dashboard graphs."""

from gpuyard.components.accelerators import ClusterParts, Graph
from gpuyard.components.admission import Check
from gpuyard.components.nvidia import alerts

PARTS = ClusterParts(
    prometheus_rules=alerts.rules,
    pod_variables={
        # Containers in which the image's own NVIDIA_VISIBLE_DEVICES takes effect.
        "exposed": """
            variables.containers.filter(each,
                !each.?env.orValue([]).exists(variable, variable.name == 'NVIDIA_VISIBLE_DEVICES') &&
                size(each.?resources.?claims.orValue([])) == 0 &&
                !each.?resources.?limits.orValue({}).exists(name,
                    name.startsWith('nvidia.com/') && string(each.resources.limits[name]) != '0'))""",
    },
    pod_checks=(
        Check(
            """variables.containers.all(each, each.?env.orValue([]).all(variable,
                variable.name != 'NVIDIA_VISIBLE_DEVICES' || variable.?value.orValue('all') in ['none', 'void']))""",
            "NVIDIA_VISIBLE_DEVICES would expose other pods' GPUs. Remove it, and request GPUs under resources.limits.",
        ),
        Check(
            "!variables.pod.spec.?runtimeClassName.orValue('').startsWith('nvidia') || size(variables.exposed) == 0",
            "Under the runtime class «variables.pod.spec.runtimeClassName», the container «variables.exposed[0].name» "
            "could see other pods' GPUs, as it requests no GPU. Remove runtimeClassName, or set that container's "
            "environment variable NVIDIA_VISIBLE_DEVICES to void.",
        ),
    ),
    fleet_graphs=(
        Graph("Temperature", "DCGM_FI_DEV_GPU_TEMP", "celsius"),
        Graph("Power", "DCGM_FI_DEV_POWER_USAGE", "watt"),
        Graph("SM clock", "gpuyard:gpu_sm_clock:mhz", "hertz", factor="1e6"),
        Graph("Last Xid error", "DCGM_FI_DEV_XID_ERRORS", "none"),
        Graph("Corrected memory errors since reset", "DCGM_FI_DEV_ECC_SBE_VOL_TOTAL"),
        Graph("NVLink errors in 15 minutes", "increase(gpuyard:gpu_nvlink_errors:total[15m])"),
    ),
    compute_graphs=(Graph("tensor cores active", "DCGM_FI_PROF_PIPE_TENSOR_ACTIVE", "percentunit"),),
    memory_graphs=(Graph("memory bus active", "DCGM_FI_PROF_DRAM_ACTIVE", "percentunit"),),
)
