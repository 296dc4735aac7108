"""An EKS cluster."""
