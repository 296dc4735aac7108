"""The Pulumi program: the cluster that the selected stack's file declares."""

import gc

from gpuyard.stacks import AiCluster

# Pulumi's SDKs make millions of long-lived objects. At the default threshold, scanning them takes a quarter of the run.
gc.set_threshold(200_000)

AiCluster.from_config().export()
