"""Runs the pinned Helm 3, the major version that Pulumi's Kubernetes provider embeds."""

import subprocess
from collections.abc import Mapping
from pathlib import Path

from gpuyard.sandbox import programs
from gpuyard.sandbox.processes import Processes

# Helm gives each of its requests 120 s.
TIMEOUT_SECONDS = 300


class HelmError(Exception):
    """Helm's own error message."""


def run(processes: Processes, *arguments: str | Path, environment: Mapping[str, str]) -> str:
    """Runs `helm` and returns its standard output. Raises `HelmError` if it fails or takes too long."""
    command = [programs.program("helm", "helm"), *arguments]
    with processes.running(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as helm:
        try:
            output, errors = helm.communicate(timeout=TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            raise HelmError(f"`helm {arguments[0]}` did not finish in {TIMEOUT_SECONDS} s.") from None
    if helm.returncode:
        # Warnings come before the error, and after it advice on a flag that the user cannot pass.
        text = f"\n{errors.decode(errors='replace')}".split("\nError: ", 1)[-1].partition("\nUse --debug flag")[0]
        raise HelmError(text.strip() or f"`helm {arguments[0]}` ended with status {helm.returncode}.")
    return output.decode(errors="replace")
