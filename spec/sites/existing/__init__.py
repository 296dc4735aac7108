"""A Kubernetes cluster that exists already."""
