"""Each kind of cluster, declared up to the point where add-ons can be installed."""
