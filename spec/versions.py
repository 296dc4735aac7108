"""The pinned images and versions that belong neither to an add-on's chart nor to an accelerator vendor."""

# The image of the init container that copies a workload's data from S3.
AWS_CLI_IMAGE = "public.ecr.aws/aws-cli/aws-cli:2.36.43"

# The images of the Job that upgrades the monitoring CRDs. The chart's own tags are `latest` and the cluster's patch
# version, and no mirror could hold those in advance.
BUSYBOX = "1.37.0"
KUBECTL = "v1.34.3"

# Only MLflow's `full` image has PostgreSQL's and S3's clients.
MLFLOW_IMAGE = "ghcr.io/mlflow/mlflow:v3.10.1-full"
POSTGRES = "17"
VELERO_PLUGIN = "docker.io/velero/velero-plugin-for-aws:v1.14.0"
ISTIO_HUB = "docker.io/istio"

# The image of validation's platform checks.
PYTHON_IMAGE = "public.ecr.aws/docker/library/python:3.12.11-slim"

LOCAL_PATH_PROVISIONER = "docker.io/rancher/local-path-provisioner:v0.0.37"
LOCAL_PATH_HELPER = "docker.io/library/busybox:1.37.0"
