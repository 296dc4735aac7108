"""Runs moto, the `aws` provider and the token webhook until SIGTERM: `python -m gpuyard.sandbox.aws FOLDER`."""

import gc
import os
import signal
import sys
import threading
from pathlib import Path

from gpuyard.sandbox.aws.adapter import AwsProvider
from gpuyard.sandbox.aws.plugins import Plugins
from gpuyard.sandbox.layout import Layout
from gpuyard.sandbox.provider import serve


def main(folder: Path) -> None:
    stopping = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stopping.set())
    layout = Layout.load(folder)
    plugins = Plugins(layout)
    try:
        # The Terraform provider starts during the seconds that moto takes to import. Nothing that moto loads is
        # garbage.
        gc.disable()
        from gpuyard.sandbox.aws.cloud import server

        server.serve(layout)
        gc.freeze()
        gc.enable()
        provider = serve(AwsProvider(plugins), layout.ports.aws_provider)
        stopping.wait()
        provider.stop(grace=None)
    finally:
        plugins.stop()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
    # Nothing is left to save, and an ordinary exit would wait for calls in flight.
    os._exit(0)
