"""Labels and resource names that several parts must agree on."""

POOL_LABEL = "gpuyard.io/pool"
GPU_LABEL = "gpuyard.io/gpu"
TEAM_LABEL = "gpuyard.io/team"
SERVER_LABEL = "gpuyard.io/server"
DRA_LABEL = "gpuyard.io/dra"
SIMULATED_LABEL = "gpuyard.io/simulated"
"""On a node: `gpus` if only its GPUs are stand-ins, and `true` if it has no kubelet either."""
QUEUE_LABEL = "kueue.x-k8s.io/queue-name"
WORKLOAD_LABEL = "gpuyard.io/workload"
CLUSTER_TAG = "gpuyard.io/cluster"

SIDECAR_LABEL = "sidecar.istio.io/inject"
SIDECAR_METRICS_PORT = 15020
"""Where an Istio sidecar serves its pod's series, without mTLS."""

SYSTEM_POOL = "system"
PULL_SECRET = "gpuyard-pull"

EFA = "vpc.amazonaws.com/efa"
DRA_GPU = "gpuyard.io/dra-gpu"
"""The name under which queues count the GPUs that claims take."""

VALIDATION = "gpuyard-validation"
"""The namespace of the probes, and their priority class."""
FAULTY_TAINT = "gpuyard.io/faulty"
