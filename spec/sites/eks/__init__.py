"""Amazon EKS: its settings, pinned versions, nodes, network and costs."""
