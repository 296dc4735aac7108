"""A local environment for rehearsals: a real Kubernetes control plane, with simulated AWS and simulated nodes."""
