"""Patches moto's S3, which routes its own requests and so cannot be subclassed like the other services."""

from typing import Any
from unittest import mock
from xml.etree import ElementTree

from moto.core.responses import ActionResult
from moto.iam.access_control import PermissionResult
from moto.s3.exceptions import ReplicationConfigurationNotFoundError
from moto.s3.models import FakeBucket
from moto.s3.responses import S3Response

_put_bucket = S3Response._bucket_response_put


def patch_moto() -> None:
    """Turns off bucket policies, and corrects CreateBucket and GetBucketReplication."""
    # moto enforces bucket policies. The sandbox speaks plain HTTP, so one that demands TLS would refuse every call.
    mock.patch.object(FakeBucket, "get_permission", return_value=PermissionResult.NEUTRAL).start()
    mock.patch.object(S3Response, "_bucket_response_put", _put_bucket_with_tags).start()
    mock.patch.object(S3Response, "get_bucket_replication", _get_replication).start()


def _get_replication(self: S3Response) -> Any:
    """Returns the replication configuration as it was put, without moto's own filter and delete-marker setting."""
    if not (stored := self.backend.get_bucket_replication(self.bucket_name)):
        raise ReplicationConfigurationNotFoundError(bucket_name=self.bucket_name)
    self.data["Action"] = "GetBucketReplication"
    rules: list[Any] = [{key: {} if value is None else value for key, value in rule.items()} for rule in stored["Rule"]]
    return self.serialized(ActionResult({"ReplicationConfiguration": {"Role": stored["Role"], "Rules": rules}}))


def _put_bucket_with_tags(self: S3Response, request: Any, bucket_name: str, querystring: dict[str, Any]) -> Any:
    """Stores the tags that come with CreateBucket, which moto drops."""
    reply = _put_bucket(self, request, bucket_name, querystring)
    if self.body and not querystring:
        tags = ElementTree.fromstring(self.body).iterfind("{*}Tags/{*}Tag")
        self.backend.put_bucket_tagging(
            bucket_name, {tag.findtext("{*}Key", ""): tag.findtext("{*}Value", "") for tag in tags}
        )
    return reply
