"""One simulated kubelet for all nodes. It runs Python scripts from ConfigMaps, and only pretends to run the rest."""
