"""A fork server: it imports torch once, and forks for each container. It runs in the probes' Python, without gpuyard.

Standard input is a socket, on which the kubelet passes one more socket for each container. That socket carries the
request, then the exit code. When the kubelet closes it, or dies, the container's whole process group is killed.
"""

import contextlib
import functools
import json
import os
import resource
import runpy
import signal
import socket
import sys
import threading
import time
import traceback
from collections.abc import Callable
from typing import Any

import torch
import torch.distributed as dist

COLLECTIVES = ("all_reduce", "all_gather_into_tensor", "reduce_scatter_tensor")
SLOWDOWN = 60
# A lower bound on the speed of loopback. The `slow-link` fault is `SLOWDOWN` times slower still.
LOOPBACK_BYTES_PER_SECOND = 200e6
LOOPBACK_SECONDS = 0.005


def main() -> None:
    """Forks a supervisor for each socket that the kubelet sends."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    requests = socket.socket(fileno=os.dup(0))
    while descriptors := socket.recv_fds(requests, 1, 1)[1]:
        with socket.socket(fileno=descriptors[0]) as kubelet:
            if os.fork() == 0:
                requests.close()
                supervise(kubelet)


def supervise(kubelet: socket.socket) -> None:
    """Runs one container in a child process, sends its exit code to the kubelet, and kills what it left running."""
    os.setsid()
    try:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        request = json.loads(kubelet.makefile().readline())
        if (container := os.fork()) == 0:
            kubelet.close()
            os._exit(run(request))

        def kill_when_told() -> None:
            with contextlib.suppress(OSError):
                kubelet.recv(1)
            os.kill(container, signal.SIGKILL)

        threading.Thread(target=kill_when_told, daemon=True).start()
        kubelet.sendall(b"started\n")
        code = os.waitstatus_to_exitcode(os.waitpid(container, 0)[1])
        kubelet.sendall(b"%d\n" % (code if code >= 0 else 128 - code))
    finally:
        os.killpg(0, signal.SIGKILL)


def run(request: dict[str, Any]) -> int:
    """Runs the request's script in this process, and returns its exit code."""
    log = os.open(request["log"], os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    os.dup2(log, 1)
    os.dup2(log, 2)
    os.environ.update(request["environment"])
    os.chdir(request["folder"])
    sys.argv = request["argv"]
    sys.path.insert(0, sys.argv[0].rpartition("/")[0])
    torch.seed()
    keep_store_on_loopback()
    inject(request["fault"])
    try:
        runpy.run_path(sys.argv[0], run_name="__main__")
    except SystemExit as end:
        if isinstance(end.code, int | None):
            return end.code or 0
        print(end.code, file=sys.stderr)
        return 1
    except BaseException:
        traceback.print_exc()
        return 1
    return 0


def keep_store_on_loopback() -> None:
    """Makes torch's rendezvous store listen on loopback only. Unless it is handed a socket, it uses every interface."""
    original = dist.TCPStore

    def store(
        host_name: str, port: int, world_size: Any = None, is_master: bool = False, *rest: Any, **more: Any
    ) -> Any:
        if is_master:
            more["master_listen_fd"] = socket.create_server(("127.0.0.1", port)).detach()
        return original(host_name, port, world_size, is_master, *rest, **more)

    for module in (dist, sys.modules["torch.distributed.rendezvous"]):
        vars(module)["TCPStore"] = store


def inject(fault: str | None) -> None:
    """Patches torch so that an unchanged script meets the fault, as it would with a bad GPU or cable."""
    everything = [(torch, "matmul"), *((dist, name) for name in COLLECTIVES)]
    faults: dict[str | None, tuple[Callable[..., Any], list[tuple[Any, str]]]] = {
        "wrong-result": (miscompute, everything[:1]),
        "slow-link": (slow_down, everything[1:]),
        "hang": (hang, everything),
        "crash": (crash, everything),
    }
    if fault in faults:
        wrapper, targets = faults[fault]
        for module, name in targets:
            setattr(module, name, functools.partial(wrapper, getattr(module, name)))


def miscompute(matmul: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    """The `wrong-result` fault: corrupts about a quarter of a product's elements."""
    result = matmul(*arguments, **options)
    # The noise differs each time, so that a reference which is computed the same way does not hide it.
    noise = (torch.rand(result.shape) < 0.25) * (1 + result.abs().max())
    return result.add_(noise.to(result.dtype))


def slow_down(collective: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    """The `slow-link` fault: delays a collective that has more than one rank."""
    if dist.get_world_size(options.get("group")) > 1:
        size = max(each.nbytes for each in (*arguments, *options.values()) if isinstance(each, torch.Tensor))
        time.sleep(SLOWDOWN * (LOOPBACK_SECONDS + size / LOOPBACK_BYTES_PER_SECOND))
    return collective(*arguments, **options)


def hang(*arguments: Any, **options: Any) -> None:
    """The `hang` fault: never returns."""
    threading.Event().wait()


def crash(*arguments: Any, **options: Any) -> None:
    """The `crash` fault: ends the process with SIGSEGV."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.raise_signal(signal.SIGSEGV)


if __name__ == "__main__":
    main()
