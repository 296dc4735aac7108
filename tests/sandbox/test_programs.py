"""The cache, filled from a conda channel of one package that the test serves on loopback."""

import hashlib
import http.server
import io
import json
import os
import signal
import subprocess
import sys
import tarfile
import threading

import psutil
import pytest

from support.sandbox_fixtures import gone

pytestmark = pytest.mark.sandbox

PACKAGE = "hello-1.0-0.tar.bz2"
INDEX = {"name": "hello", "version": "1.0", "build": "0", "build_number": 0, "depends": [], "subdir": "noarch"}
INSTALL = """
from gpuyard.cli.sandbox import sandbox_errors
from gpuyard.sandbox import programs
import sys, typer
programs.PROGRAMS["hello"] = ("hello=1.0",)
try:
    with sandbox_errors():
        print(programs.program("hello", "hello").read_text())
except typer.Exit as error:
    sys.exit(error.exit_code)
"""


def archive():
    paths = {"paths_version": 1, "paths": [{"_path": "bin/hello", "path_type": "hardlink"}]}
    files = {"info/index.json": json.dumps(INDEX), "info/paths.json": json.dumps(paths), "bin/hello": "whole"}
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:bz2") as tar:
        for name, text in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(text)
            tar.addfile(entry, io.BytesIO(text.encode()))
    return buffer.getvalue()


class Channel(http.server.BaseHTTPRequestHandler):
    package = archive()

    def do_GET(self):
        record = INDEX | {"sha256": hashlib.sha256(self.package).hexdigest(), "size": len(self.package)}
        if self.path == "/noarch/repodata.json":
            body = json.dumps({"packages": {PACKAGE: record}}).encode()
        elif self.path == f"/noarch/{PACKAGE}" and not self.server.broken:
            self.server.downloads += 1
            self.server.asked.set()
            self.server.answering.wait()
            body = self.package
        else:
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return self.wfile.write(body)

    def do_HEAD(self):
        self.send_error(404)

    def log_message(self, *_):
        pass


@pytest.fixture
def channel(tmp_path):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Channel) as server:
        server.broken, server.downloads = False, 0
        server.asked, server.answering = threading.Event(), threading.Event()
        settings = {"GPUYARD_CACHE": str(tmp_path), "GPUYARD_CONDA_CHANNEL": f"http://127.0.0.1:{server.server_port}"}
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "env": os.environ | settings}
        server.install = lambda: subprocess.Popen([sys.executable, "-c", INSTALL], **options)
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        yield server
        server.answering.set()
        server.shutdown()


def test_a_failed_download_says_so_and_the_next_run_succeeds(channel):
    channel.broken = True
    failed = channel.install()
    message = failed.communicate()[1]
    assert failed.returncode == 1
    assert "Could not download hello=1.0" in message and "404" in message and "Traceback" not in message

    channel.broken = False
    channel.answering.set()
    assert channel.install().communicate()[0] == "whole\n"


def test_an_interrupted_download_leaves_no_process_and_the_next_run_succeeds(channel):
    interrupted = channel.install()
    assert channel.asked.wait(120)
    children = psutil.Process(interrupted.pid).children(recursive=True)
    interrupted.send_signal(signal.SIGINT)
    message = interrupted.communicate()[1]
    assert "Interrupted" in message and "Traceback" not in message
    assert children and gone(children)

    channel.answering.set()
    assert channel.install().communicate()[0] == "whole\n"


def test_two_installs_at_once_download_once(channel):
    first = channel.install()
    assert channel.asked.wait(120)
    second = channel.install()
    assert "Waiting for another gpuyard" in second.stderr.readline()
    channel.answering.set()
    assert [first.communicate()[0], second.communicate()[0]] == ["whole\n", "whole\n"]
    assert channel.downloads == 1
