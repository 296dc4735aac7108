"""The sandbox's service for the upstream tier: `python -m gpuyard.sandbox.upstream FOLDER`."""

import sys
import time
from pathlib import Path

from gpuyard.kube.errors import ApiError
from gpuyard.sandbox.errors import SandboxError
from gpuyard.sandbox.layout import Layout
from gpuyard.sandbox.processes import free_port
from gpuyard.sandbox.upstream import proxy
from gpuyard.sandbox.upstream.charts import write_charts
from gpuyard.sandbox.upstream.kueue import Kueue


def main(layout: Layout) -> None:
    """Writes the folder of charts, starts the webhook proxy, and keeps Kueue running for as long as its pod exists."""
    write_charts(layout)
    webhook_port = free_port()
    proxy.serve(layout.ports.webhook_proxy, webhook_port)
    kueue = Kueue(layout, webhook_port)
    while True:
        try:
            kueue.reconcile()
        except ApiError as error:
            print(error, flush=True)  # the API server is still starting, or an object has just gone
        except SandboxError as error:
            sys.exit(str(error))
        time.sleep(0.5)


if __name__ == "__main__":
    main(Layout.load(Path(sys.argv[1])))
