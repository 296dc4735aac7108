"""An EKS cluster that somebody else made, to which gpuyard adds pools, stores and IAM roles."""

ADDED_BY_TAG = "gpuyard.io/added-by"
"""The tag of all that a stack adds to such a cluster. Its value is the stack file's `name`."""
