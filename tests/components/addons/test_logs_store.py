"""The log reader's use of an object store, on the real SeaweedFS."""

import base64
import gzip
import os
from datetime import UTC, datetime, timedelta

import pytest

from gpuyard.components.addons.logs.server import store
from gpuyard.components.addons.logs.server.s3 import Bucket, StoreError
from gpuyard.components.addons.logs.server.store import BadRequest, Store
from gpuyard.sandbox.processes import free_port
from support.stored_logs import BUCKET, KEYS, encoded, line, put, seaweedfs

pytestmark = pytest.mark.full


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    with seaweedfs(tmp_path_factory.mktemp("s3")) as client:
        yield client


@pytest.fixture(autouse=True)
def _keys(monkeypatch):
    for name, value in KEYS.items():
        monkeypatch.setenv(name, value)


def store_of(s3, cluster, bucket=BUCKET):
    return Store(Bucket(s3.meta.endpoint_url, bucket, "us-east-1"), f"gpuyard-logs/{cluster}")


def pages(logs, team, job, after=""):
    while after is not None:
        page = logs.page(team, job, after)
        yield [each["key"] for each in page["objects"]]
        after = page["next"]


def at(minute):
    return [line(f"2027-01-01T10:{minute:02}:00.000000000Z", "text")]


def test_a_page_holds_only_the_objects_of_that_cluster_team_and_job(s3):
    key = put(s3, "gpuyard-logs/a/vision/train", at(1))
    for other in ("a/vision/train-2", "a/vision-2/train", "a/language/train", "a-2/vision/train"):
        put(s3, f"gpuyard-logs/{other}", at(1))
    (found,) = store_of(s3, "a").page("vision", "train", "")["objects"]
    assert f"gpuyard-logs/a/vision/train/{found['key']}" == key
    assert gzip.decompress(base64.b64decode(found["data"])) == gzip.decompress(encoded(at(1)))
    assert store_of(s3, "a").page("vision", "never-ran", "") == {"objects": [], "next": None}


def test_pages_give_each_object_once_in_order_from_the_minute_asked_for(s3, monkeypatch):
    monkeypatch.setattr(store, "PAGE_OBJECTS", 3)
    prefix = "gpuyard-logs/b/vision/train"
    keys = [put(s3, prefix, at(minute), sent).removeprefix(f"{prefix}/") for minute in range(4) for sent in (1, 2)]
    assert list(pages(store_of(s3, "b"), "vision", "train")) == [keys[:3], keys[3:6], keys[6:]]
    assert list(pages(store_of(s3, "b"), "vision", "train", "20270101T1002Z")) == [keys[4:7], keys[7:]]


def test_a_page_is_bounded_in_bytes_but_never_empty(s3):
    for name, mib in {"1": 1.5, "2": 1.5, "3": 5, "4": 0.1}.items():
        key = f"gpuyard-logs/c/vision/train/20270101T1000Z/{name}"
        s3.put_object(Bucket=BUCKET, Key=key, Body=os.urandom(int(mib * 2**20)))
    found = [[key[-1] for key in page] for page in pages(store_of(s3, "c"), "vision", "train")]
    assert found == [["1", "2"], ["3"], ["4"]]


@pytest.mark.parametrize(
    ("job", "after"),
    [("", ""), ("..", ""), ("../language/train", ""), ("train\n", ""), ("x" * 254, ""), ("train", "../../language/")],
)
def test_a_name_or_position_that_could_leave_the_jobs_prefix_is_refused(s3, job, after):
    with pytest.raises(BadRequest):
        store_of(s3, "a").page("vision", job, after)


def test_expiry_deletes_only_this_clusters_old_objects(s3, monkeypatch):
    monkeypatch.setattr(store, "PAGE_OBJECTS", 2)
    for minute in range(5):
        put(s3, "gpuyard-logs/d/vision/train", at(minute))
    other = put(s3, "gpuyard-logs/d2/vision/train", at(1))
    assert store_of(s3, "d").expire(datetime.now(UTC) - timedelta(days=1)) == 0
    assert store_of(s3, "d").expire(datetime.now(UTC) + timedelta(days=1)) == 5
    assert [each["Key"] for each in s3.list_objects_v2(Bucket=BUCKET, Prefix="gpuyard-logs/d")["Contents"]] == [other]


def test_a_wrong_key_a_missing_bucket_and_a_dead_store_are_each_named(s3, monkeypatch):
    with pytest.raises(StoreError, match=r"The bucket other at .* answered 404 NoSuchBucket"):
        store_of(s3, "a", "other").page("vision", "train", "")
    with pytest.raises(StoreError, match=r"does not answer: .*Connection refused"):
        Store(Bucket(f"http://127.0.0.1:{free_port()}", BUCKET, "us-east-1"), "a").page("vision", "train", "")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    with pytest.raises(StoreError, match="answered 403 SignatureDoesNotMatch"):
        store_of(s3, "a").page("vision", "train", "")
