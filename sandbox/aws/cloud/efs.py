"""moto's EFS, with the calls that it lacks, and the user's id for an existing file system."""

import json
from typing import Any
from unittest import mock

from moto.efs.responses import EFSResponse

from gpuyard.sandbox.aws.cloud.iam import existing_id


class Efs(EFSResponse):
    """The EFS API. Each method is named after the operation that it answers."""

    def create_file_system(self) -> Any:
        if not (identifier := existing_id(self._get_param("Tags"))):
            return super().create_file_system()
        with mock.patch("moto.efs.models.mock_random.get_random_hex", return_value=identifier.removeprefix("fs-")):
            return super().create_file_system()

    def delete_file_system_policy(self) -> Any:
        self.efs_backend.put_file_system_policy(self._get_param("FileSystemId"), "", False)
        return "", {}

    def put_backup_policy(self) -> Any:
        self._file_system._backup = self._get_param("BackupPolicy")["Status"] == "ENABLED"
        return self.describe_backup_policy()

    def describe_backup_policy(self) -> Any:
        status = "ENABLED" if self._file_system._backup else "DISABLED"
        return json.dumps({"BackupPolicy": {"Status": status}}), {"Content-Type": "application/json"}

    @property
    def _file_system(self) -> Any:
        _, found = self.efs_backend.describe_file_systems(file_system_id=self._get_param("FileSystemId"))
        return found[0]
