"""The rules that concern only an existing cluster on EKS."""
