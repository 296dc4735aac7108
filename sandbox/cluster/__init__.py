"""The simulated parts around the real control plane: Pulumi's Kubernetes provider, the nodes and their kubelet."""
