"""A member of a team, who has only the `gpuyard` command."""

import json
import os
import pty
import select
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import yaml

from gpuyard.sandbox.environment import environment
from support.sandbox_fixtures import eventually

GPUYARD = Path(sys.executable).with_name("gpuyard")


class Member:
    def __init__(self, variables):
        self.variables = variables | {"COLUMNS": "160"}

    @classmethod
    def impersonated(cls, layout, team, group=None):
        """A member in a sandbox, where only the administrator has a token. The context is named as gpuyard names it."""
        config = yaml.safe_load(layout.admin_kubeconfig.read_text())
        config["users"][0]["user"] |= {"as": "someone", "as-groups": ["staff", group or team]}
        config["contexts"][0]["context"]["namespace"] = team
        config["contexts"][0]["name"] = config["current-context"] = f"{config['clusters'][0]['name']}.{team}"
        (file := layout.folder / f"{team}.{group}.kubeconfig").write_text(yaml.safe_dump(config))
        return cls(environment(layout) | {"KUBECONFIG": str(file)})

    def run(self, *arguments, status=0, **options):
        """Runs a command, which must exit with `status`."""
        options = {"env": self.variables, "capture_output": True, "text": True, "timeout": 600} | options
        result = subprocess.run([GPUYARD, *map(str, arguments)], **options)
        assert result.returncode == status, result.stdout + result.stderr
        assert "Traceback" not in result.stderr or "  | " in result.stderr
        return result

    def json(self, *arguments):
        return json.loads(self.run(*arguments, "--json").stdout)

    def jobs(self):
        return {row["name"]: row for row in self.json("jobs")}

    def reaches(self, name, state):
        return eventually(lambda: (row := self.jobs().get(name, {})).get("state") == state and row, timeout=300)

    def why(self, name, cause, saying=""):
        """Waits until `gpuyard why` gives that cause in a sentence that has `saying`, and returns its answer."""
        seen = []

        def given():
            seen.append(answer := self.json("why", name))
            return answer["cause"] == cause and saying in answer["sentence"] and answer

        try:
            return eventually(given, timeout=120)
        except AssertionError as error:
            raise AssertionError(f"never {cause} with {saying!r}, but {seen[-1:]}") from error

    def pool(self, name, **expected):
        """Waits until the first row of the pool in `gpuyard status` has those values, and returns it."""

        def row():
            return next(each for each in self.json("status")["pools"] if each["pool"] == name)

        with suppress(AssertionError):
            return eventually(lambda: expected.items() <= (found := row()).items() and found, timeout=60)
        raise AssertionError(f"never {expected}, but {row()}")

    @contextmanager
    def in_background(self, *arguments):
        """Yields a command that is running. Its standard output and error so far are in `out` and `err`."""
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen([GPUYARD, *arguments], env=self.variables, text=True, **pipes) as process:
            process.out, process.err = [], []
            readers = [
                threading.Thread(target=lambda s=stream, t=lines: [t.append(line.rstrip("\n")) for line in s])
                for stream, lines in ((process.stdout, process.out), (process.stderr, process.err))
            ]
            for reader in readers:
                reader.start()
            try:
                yield process
            finally:
                process.kill()
                for reader in readers:
                    reader.join()

    @contextmanager
    def in_terminal(self, *arguments):
        """Yields a `Terminal` of 30 lines and 110 columns in which a command is running."""
        import termios

        ours, theirs = pty.openpty()
        termios.tcsetwinsize(theirs, (30, 110))
        variables = {key: value for key, value in self.variables.items() if key != "COLUMNS"} | {"TERM": "xterm"}
        with subprocess.Popen(
            [GPUYARD, *arguments], env=variables, stdin=theirs, stdout=theirs, stderr=theirs
        ) as child:
            try:
                yield Terminal(ours, theirs, child)
            finally:
                child.kill()
                os.close(ours)
                os.close(theirs)

    @contextmanager
    def over_a_cable(self):
        """Yields a member whose connections to the API server pass through a `Cable`, and that cable."""
        config = yaml.safe_load((file := Path(self.variables["KUBECONFIG"])).read_text())
        cluster = config["clusters"][0]["cluster"]
        cable = Cable(int(cluster["server"].rpartition(":")[2]))
        cluster["server"] = f"https://127.0.0.1:{cable.port}"
        (file := file.with_suffix(".cable")).write_text(yaml.safe_dump(config))
        try:
            yield Member(self.variables | {"KUBECONFIG": str(file)}), cable
        finally:
            cable.remove()


class Terminal:
    def __init__(self, ours, theirs, process):
        self._ours, self._theirs, self.process, self._shown = ours, theirs, process, b""

    def type(self, text):
        os.write(self._ours, text.encode())

    def shows(self, text):
        """Waits until `text` has been written since the last call, and returns all that has."""

        def written():
            while select.select([self._ours], [], [], 0)[0]:
                self._shown += os.read(self._ours, 65536)
            return text.encode() in self._shown

        with suppress(AssertionError):
            eventually(written)
        shown, self._shown = self._shown.decode(errors="replace"), b""
        assert text in shown
        return shown

    @property
    def echoes(self):
        import termios

        return bool(termios.tcgetattr(self._theirs)[3] & termios.ECHO)


class Cable:
    """Relays connections on loopback to `port`, except while it is `cut`."""

    def __init__(self, port):
        self._target, self._listener, self._open, self._cut = port, socket.create_server(("127.0.0.1", 0)), [], False
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    @contextmanager
    def cut(self):
        self._cut = True
        self._break()
        try:
            yield
        finally:
            self._cut = False

    def remove(self):
        self._open.append(self._listener)
        self._break()

    def _break(self):
        while self._open:
            with suppress(OSError), self._open.pop() as each:
                each.shutdown(socket.SHUT_RDWR)

    def _accept(self):
        with suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                far = socket.create_connection(("127.0.0.1", self._target))
                self._open += [near, far]
                if self._cut:
                    self._break()
                for pair in ((near, far), (far, near)):
                    threading.Thread(target=self._copy, args=pair, daemon=True).start()

    @staticmethod
    def _copy(source, target):
        with suppress(OSError):
            while data := source.recv(65536):
                target.sendall(data)
            target.shutdown(socket.SHUT_WR)
