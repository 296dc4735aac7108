"""The pinned images and versions that belong neither to an add-on's chart nor to an accelerator vendor."""

# The image of the init container that copies a workload's data from S3.
AWS_CLI_IMAGE = "public.ecr.aws/aws-cli/aws-cli:2.36.43"

# For the Job that upgrades the monitoring CRDs. The chart's own tag is `latest`.
BUSYBOX = "1.37.0"

# Only the full image has PostgreSQL's and S3's clients.
MLFLOW_IMAGE = "ghcr.io/mlflow/mlflow:v3.10.1-full"
POSTGRES = "17"
VELERO_PLUGIN = "docker.io/velero/velero-plugin-for-aws:v1.14.0"
ISTIO_HUB = "docker.io/istio"
# Its default is the cluster's own patch version, which no mirror could hold in advance.
KUBECTL = "v1.34.3"

# The image of validation's platform checks.
PYTHON_IMAGE = "public.ecr.aws/docker/library/python:3.12.11-slim"

LOCAL_PATH_PROVISIONER = "docker.io/rancher/local-path-provisioner:v0.0.37"
LOCAL_PATH_HELPER = "docker.io/library/busybox:1.37.0"
