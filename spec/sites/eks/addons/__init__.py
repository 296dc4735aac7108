"""The records of the controllers and drivers that only EKS needs."""
