"""Gets a chart: from a folder as it is now, or from a repository through the cache."""

import os
import re
import tempfile
import threading
import urllib.request
from collections.abc import Callable
from contextlib import suppress
from http.client import HTTPException
from pathlib import Path
from urllib.parse import urlsplit

from gpuyard.sandbox import programs
from gpuyard.sandbox.charts import helm
from gpuyard.sandbox.charts.releases import Source
from gpuyard.sandbox.processes import Processes

EXACT_VERSION = re.compile(r"v?\d+\.\d+\.\d+([-+][\w.+-]+)?")
ANSWER_SECONDS = 8.0
PARALLEL_PULLS = 4


class Unavailable(Exception):
    """A chart cannot be fetched or checked. The message is the reason."""


class Sources:
    """Fetches charts, from many threads at once. Paths are relative to `project`, where Pulumi runs its providers."""

    def __init__(self, project: Path, scratch: Path, processes: Processes) -> None:
        self._project, self._scratch, self._processes = project, scratch, processes
        self._pulls = threading.Semaphore(PARALLEL_PULLS)
        self._stopped = False

    def stop(self) -> None:
        """Lets no further download begin. Those that have begun end with `processes`."""
        self._stopped = True

    def get(self, source: Source) -> Path:
        """The path of the chart's folder or archive. Raises `Unavailable` if it cannot be had."""
        path = self._project / source.chart
        is_path = source.chart.startswith((".", "/")) or os.path.lexists(path)
        if is_path and not source.repository:
            return _local(path.absolute(), source)
        # What a range of versions means changes with time, so only an exact version is cached.
        if EXACT_VERSION.fullmatch(source.version):
            name = re.sub(r"[^\w.-]", "_", source.chart.rpartition("/")[2])[:60]
            key = (source.repository.rstrip("/"), source.chart, source.version)
            folder = programs.cached(f"chart-{name}-{source.version}", key, self._puller(source))
        else:
            self._puller(source)(folder := Path(tempfile.mkdtemp(dir=self._scratch)))
        if not (archive := folder / "chart.tgz").is_file():
            raise Unavailable(f"Its archive is missing from the cache. Delete {folder}.")
        return archive

    def _puller(self, source: Source) -> Callable[[Path], None]:
        def pull(folder: Path) -> None:
            _require_reachable(source.repository or source.chart)
            options = [f"--version={source.version}", f"--repo={source.repository}", f"--destination={folder}"]
            try:
                with self._pulls:
                    if self._stopped:
                        raise Unavailable("The check was interrupted.")
                    # Helm runs in the user's environment, for its proxy, certificates and `helm registry login`.
                    helm.run(self._processes, "pull", *options, "--", source.chart, environment=os.environ)
            except helm.HelmError as error:
                raise Unavailable(str(error)) from None
            (archive,) = folder.iterdir()
            # Helm saves whatever it is sent, such as a proxy's login page, and that must not be cached.
            try:
                helm.run(self._processes, "show", "chart", archive, environment=os.environ)
            except helm.HelmError as error:
                raise Unavailable(f"The repository sent something that is not a chart: {error}") from None
            archive.rename(folder / "chart.tgz")

        return pull


def _local(path: Path, source: Source) -> Path:
    if os.access(path / "Chart.yaml", os.R_OK) or (os.access(path, os.R_OK) and path.is_file()):
        return path
    if os.access(archive := Path(f"{path}-{source.version}.tgz"), os.F_OK):
        raise Unavailable(f"Pulumi looks for {path}, and not for {archive.name}. Unpack that archive where it is.")
    raise Unavailable(f"There is no chart at {path}.")


def _require_reachable(address: str) -> None:
    """Raises `Unavailable` if the repository is silent, because Helm would wait minutes where a firewall drops packets.

    Any error that comes quickly is left to Helm.
    """
    try:
        url = urlsplit(address)
    except ValueError as error:
        raise Unavailable(f"The repository's address is not valid: {error}.") from None
    if not (host := url.netloc.rpartition("@")[2]):
        return
    page = f"https://{host}/v2/" if url.scheme == "oci" else f"{url.scheme}://{host}{url.path.rstrip('/')}/index.yaml"
    # Unlike `urlopen`, this follows no redirect.
    opener = urllib.request.OpenerDirector()
    for handler in (urllib.request.ProxyHandler, urllib.request.HTTPHandler, urllib.request.HTTPSHandler):
        opener.add_handler(handler())
    opener.add_handler(urllib.request.UnknownHandler())

    def ask() -> None:
        with suppress(OSError, ValueError, HTTPException):
            opener.open(urllib.request.Request(page, method="HEAD"), timeout=2 * ANSWER_SECONDS).close()

    # The request runs in a thread, because no socket timeout covers the look-up of a name.
    asking = threading.Thread(target=ask, daemon=True)
    asking.start()
    asking.join(ANSWER_SECONDS)
    if asking.is_alive():
        raise Unavailable(f"{host} did not answer in {ANSWER_SECONDS:g} s.")
