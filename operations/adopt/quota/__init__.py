"""Turns a cluster's queues and ResourceQuotas into teams' quota."""
