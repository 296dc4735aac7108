"""The agent, which does in the cluster what teams need and their roles may not do. Each such duty is in `duties`.

Its pod has only Python's standard library.
"""
