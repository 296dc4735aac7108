"""Renders each release's real chart with Helm, and dry-runs the result on the sandbox's API server."""
