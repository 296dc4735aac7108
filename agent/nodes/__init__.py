"""Which pool a node of an existing cluster belongs to, and the patches that mark it. `pulumi up` uses these too."""
