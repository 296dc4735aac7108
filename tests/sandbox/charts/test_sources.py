"""Getting charts with the real Helm, from folders and from repositories on loopback."""

import socket
import tarfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from gpuyard.sandbox import credentials, programs
from gpuyard.sandbox.charts import sources
from gpuyard.sandbox.charts.releases import Source
from gpuyard.sandbox.charts.sources import Sources, Unavailable
from gpuyard.sandbox.processes import Processes, free_port
from support.small_charts import packaged, repository, without_helm_settings, write_chart

pytestmark = pytest.mark.sandbox


@pytest.fixture
def get(tmp_path, monkeypatch):
    """A function that gets a chart, with a cache that holds only Helm."""
    helm = programs.environment("helm")
    (tmp_path / "cache/programs").mkdir(parents=True)
    (tmp_path / "cache/programs" / helm.name).symlink_to(helm)
    for name, value in (without_helm_settings(tmp_path) | {"GPUYARD_CACHE": str(tmp_path / "cache")}).items():
        monkeypatch.setenv(name, value)
    with Processes() as processes:
        yield lambda *source: Sources(tmp_path, tmp_path, processes).get(Source(*source))


def origin(archive):
    with tarfile.open(archive) as tar:
        return tar.extractfile("app/origin").read().decode()


def chart(tmp_path, text, version="1.0.0"):
    return write_chart(tmp_path / text / "app", version=version, files={"origin": text})


def test_a_chart_is_cached_by_repository_and_version_and_then_needs_no_network(get, tmp_path):
    with repository() as one, repository() as other:
        one.add(chart(tmp_path, "old"))
        one.add(chart(tmp_path, "new", "2.0.0"))
        other.add(chart(tmp_path, "other"))
        wanted = [("app", "1.0.0", one.address), ("app", "2.0.0", one.address), ("app", "1.0.0", other.address)]
        assert [origin(get(*each)) for each in wanted] == ["old", "new", "other"]
    assert [origin(get(*each)) for each in wanted] == ["old", "new", "other"]


def test_a_range_of_versions_is_looked_up_each_time(get, tmp_path):
    with repository() as served:
        for text, version in {"old": "1.0.0", "new": "1.1.0"}.items():
            served.add(chart(tmp_path, text, version))
            assert origin(get("app", "^1.0.0", served.address)) == text


def test_https_and_oci_repositories_are_reached_with_the_user_s_certificates(get, tmp_path, monkeypatch):
    credentials.write_certificates(tmp_path, ["127.0.0.1"])
    with repository(tmp_path) as served:
        served.add(chart(tmp_path, "private"))
        with pytest.raises(Unavailable, match="unknown authority"):
            get("app", "1.0.0", served.address)
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.crt"))
        assert origin(get("app", "1.0.0", served.address)) == "private"
        assert origin(get(f"{served.address.replace('https', 'oci')}/charts/app", "1.0.0")) == "private"


def test_rehearsals_side_by_side_download_a_chart_once(get, tmp_path):
    with repository() as served, ThreadPoolExecutor() as pool:
        served.add(chart(tmp_path, "shared"))
        assert list(pool.map(lambda _: origin(get("app", "1.0.0", served.address)), range(3))) == ["shared"] * 3
        assert served.downloads.count("/app-1.0.0.tgz") == 1


def test_a_broken_download_is_not_cached(get, tmp_path):
    with repository() as served:
        served.add(chart(tmp_path, "whole"))
        whole = served.files["/app-1.0.0.tgz"]
        served.files["/app-1.0.0.tgz"] = whole[:40]
        with pytest.raises(Unavailable, match="not a chart"):
            get("app", "1.0.0", served.address)
        served.files["/app-1.0.0.tgz"] = whole
        assert origin(get("app", "1.0.0", served.address)) == "whole"


def test_a_missing_version_and_a_closed_port_are_named(get, tmp_path):
    with repository() as served:
        served.add(chart(tmp_path, "only"))
        with pytest.raises(Unavailable, match=r'version "3\.0\.0" not found'):
            get("app", "3.0.0", served.address)
    with pytest.raises(Unavailable, match="connection refused"):
        get("app", "1.0.0", f"http://127.0.0.1:{free_port()}")


@pytest.mark.parametrize("source", [("app", "1.0.0", "https://{}"), ("oci://{}/app", "1.0.0")])
def test_a_silent_repository_is_given_up_before_helm_waits_for_it(get, monkeypatch, source):
    monkeypatch.setattr(sources, "ANSWER_SECONDS", 0.3)
    with (
        socket.create_server(("127.0.0.1", 0)) as silent,
        pytest.raises(Unavailable, match=r"did not answer in 0\.3 s"),
    ):
        get(*(each.format(f"127.0.0.1:{silent.getsockname()[1]}") for each in source))


def test_a_local_chart_is_used_in_place_and_its_path_is_relative_to_the_project(get, tmp_path):
    folder = chart(tmp_path, "mirror")
    archive = packaged(folder, tmp_path)
    assert get("./mirror/app", "1.0.0") == get(str(folder), "1.0.0") == folder
    assert get("./app-1.0.0.tgz") == archive
    with pytest.raises(Unavailable, match="There is no chart at"):
        get("./mirror/other", "1.0.0")
    # `pulumi up` would fail on this mirror, so the archive must not pass in its place.
    with pytest.raises(Unavailable, match=r"not for app-1\.0\.0\.tgz\. Unpack"):
        get("./app", "1.0.0")
