"""The project's one Kubernetes client, and the checks of a kubeconfig. It imports no Pulumi and none of the spec."""
