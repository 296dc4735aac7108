"""The operations on an EKS cluster."""
