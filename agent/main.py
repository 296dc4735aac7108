"""Runs the agent in a pod.

The settings file names the duties that are on. For each, `start(view, settings)` returns a step, which is called with
the time every `SECONDS`, in a thread of its own, while the view is current.
"""

import argparse
import importlib
import json
import logging
import signal
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

from gpuyard.agent.view import ClusterView
from gpuyard.kube.errors import ApiError
from gpuyard.kube.in_cluster import InClusterClient

log = logging.getLogger(__name__)


def repeat(name: str, step: Callable[[float], None], seconds: float, view: ClusterView) -> None:
    """Calls `step` for ever. A failure is logged once, for as long as it lasts."""
    complaint = None
    while True:
        try:
            if not (problem := view.problem()):
                step(time.time())
        except ApiError as error:
            problem = str(error)
        except Exception as error:  # one team's odd object must not end a duty for all
            if complaint != (problem := repr(error)):
                log.exception("%s failed", name)
        if complaint != (complaint := problem) and problem:
            log.warning("%s: %s", name, problem)
        time.sleep(min(seconds, 1) if view.problem() else seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description="Runs gpuyard's agent.")
    parser.add_argument("--settings", type=Path, required=True)
    parser.add_argument("--account", type=Path, required=True, help="the folder of the ServiceAccount's token")
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    view = ClusterView(InClusterClient(arguments.account))
    for name, settings in json.loads(arguments.settings.read_bytes()).items():
        duty = importlib.import_module(f"gpuyard.agent.duties.{name}")
        step = duty.start(view, duty.Settings.from_json(json.dumps(settings)))
        threading.Thread(target=repeat, args=(name, step, duty.SECONDS, view), daemon=True).start()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    threading.Event().wait()
