"""The rules that concern only EKS: what AWS asks of a cluster's network, identities, nodes and stores."""
