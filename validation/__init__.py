"""Tests a live cluster with jobs, and reports which nodes are faulty.

`plan` turns a resolved cluster into plain data, and `stage` runs a plan: `pool` for a pool's nodes, and `checks` for
the platform. Both start the scripts of `probes` through `jobs`. The result is a `report`, which `output` shows.
"""
