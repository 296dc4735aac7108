"""Finds what a destroyed cluster has left in its AWS account that still bills, or keeps its network from going."""
