"""A real S3-compatible store, which checks signatures, and objects in the format that Vector's `aws_s3` sink documents.

Vector itself does not run in the tests.
"""

import gzip
import json
import subprocess
import uuid
from contextlib import contextmanager, suppress

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from gpuyard.sandbox import programs
from gpuyard.sandbox.processes import Processes, free_port
from support.sandbox_fixtures import eventually

BUCKET = "logs"
KEYS = {"AWS_ACCESS_KEY_ID": "lab", "AWS_SECRET_ACCESS_KEY": "hunter2"}


@contextmanager
def seaweedfs(folder, address="127.0.0.1"):
    """Runs SeaweedFS with the empty bucket `BUCKET`, and gives an S3 client for it."""
    access, secret = KEYS.values()
    user = {"name": "lab", "credentials": [{"accessKey": access, "secretKey": secret}], "actions": ["Admin"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [user]}))
    flags = {f"{part}.port{api}": free_port() for part in ("master", "volume", "filer", "s3") for api in ("", ".grpc")}
    flags |= {"ip": "127.0.0.1", "ip.bind": "127.0.0.1", "s3.ip.bind": address, "s3.port.iceberg": 0}
    flags |= {"dir": folder, "s3.config": "s3.json", "filer.localSocket": "filer.sock", "s3.localSocket": "s3.sock"}
    flags |= {"master.telemetry": "false", "master.volumeSizeLimitMB": 64, "volume.max": 16, "master.peers": "none"}
    command = [programs.program("seaweedfs", "weed"), "server", "-s3", *(f"-{k}={v}" for k, v in flags.items())]
    s3 = boto3.client(
        "s3",
        "us-east-1",
        endpoint_url=f"http://{address}:{flags['s3.port']}",
        aws_access_key_id=access,
        aws_secret_access_key=secret,
        config=Config(proxies={}, retries={"total_max_attempts": 1}, request_checksum_calculation="when_required"),
    )

    def takes_objects():
        with suppress(BotoCoreError, ClientError):
            if not s3.list_buckets()["Buckets"]:
                s3.create_bucket(Bucket=BUCKET)
            return s3.put_object(Bucket=BUCKET, Key="ready", Body=b"ready" * 1000)

    with (
        (folder / "log").open("w") as log,
        Processes() as processes,
        processes.running(command, cwd=folder, env={}, stdout=log, stderr=subprocess.STDOUT) as server,
    ):
        eventually(takes_objects)
        yield s3
        server.kill()


def line(time, text, pod="train-0-abcde", rank="0", container="main"):
    return {"container": container, "pod": pod, "rank": rank, "text": text, "time": time}


def encoded(lines):
    return gzip.compress("".join(json.dumps(each, ensure_ascii=False) + "\n" for each in lines).encode())


def put(s3, prefix, lines, sent=1798761600000):
    """Stores lines of one minute below a job's prefix. `sent` is the time of the request, in milliseconds."""
    minute = lines[0]["time"][:16].replace("-", "").replace(":", "")
    key = f"{prefix}/{minute}Z/{sent}-{uuid.uuid4()}.log.gz"
    s3.put_object(Bucket=BUCKET, Key=key, Body=encoded(lines), ContentEncoding="gzip", ContentType="text/x-log")
    return key
