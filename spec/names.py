"""Labels and resource names that several parts must agree on."""

POOL_LABEL = "gpuyard.io/pool"
GPU_LABEL = "gpuyard.io/gpu"
TEAM_LABEL = "gpuyard.io/team"
SERVER_LABEL = "gpuyard.io/server"
DRA_LABEL = "gpuyard.io/dra"
SIMULATED_LABEL = "gpuyard.io/simulated"
"""A node label. It is `gpus` if only the node's GPUs are simulated, and `true` if it has no kubelet either."""
QUEUE_LABEL = "kueue.x-k8s.io/queue-name"
WORKLOAD_LABEL = "gpuyard.io/workload"
CLUSTER_TAG = "gpuyard.io/cluster"

SIDECAR_LABEL = "sidecar.istio.io/inject"
SIDECAR_METRICS_PORT = 15020
"""The port on which an Istio sidecar serves its pod's series, without mTLS."""

SYSTEM_POOL = "system"
PULL_SECRET = "gpuyard-pull"

EFA = "vpc.amazonaws.com/efa"
DRA_GPU = "gpuyard.io/dra-gpu"
"""The resource name under which queues count the GPUs in ResourceClaims, whatever their vendor."""

VALIDATION = "gpuyard-validation"
"""The name of both the namespace and the PriorityClass of validation's probes."""
FAULTY_TAINT = "gpuyard.io/faulty"
