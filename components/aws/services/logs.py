"""Stored logs on EKS: a bucket that expires them, a role that only writes, and a role that only reads."""

import pulumi

from gpuyard.components.addons.logs import component, vector
from gpuyard.components.addons.logs.location import Location
from gpuyard.components.aws import iam
from gpuyard.components.aws.bucket import bucket_rights, lifecycle, private_bucket
from gpuyard.components.aws.cloud import target_of
from gpuyard.spec.addons.stored_logs import READER
from gpuyard.spec.sites.eks.network import partition_of


class Logs(component.Logs):
    """Logs in a bucket of their own, unless the user gives an object store."""

    def cloud_location(self) -> Location:
        name, tags = self.component_name, target_of(self.platform).account.tagged(self.component_name)
        bucket = private_bucket(name, self, tags, protect=self.protects(self.spec), retain=not self.spec.delete_data)
        lifecycle(name, self, bucket, expire_days=self.spec.keep_days)
        # Vector's pod is on every node, so its role can neither read nor list.
        rights = {
            vector.ACCOUNT: [iam.allow(["s3:PutObject"], pulumi.Output.concat(bucket.arn, f"/{self.prefix}/*"))],
            READER: bucket_rights(bucket.arn, write=False),
        }
        ready = [
            self.cloud.identity(f"{name}-{account}", self, self.namespace, account, statements)[1]
            for account, statements in rights.items()
        ]
        domain = "amazonaws.com.cn" if partition_of(self.region) == "aws-cn" else "amazonaws.com"
        return Location(f"https://s3.{self.region}.{domain}", bucket.bucket, self.region, self.prefix, ready)
