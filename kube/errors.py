"""The errors that the Kubernetes client raises."""

import json
from http import HTTPStatus


class ApiError(Exception):
    """A request that failed. `status` is the HTTP status, or 0 if the API server gave no usable answer."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status

    @staticmethod
    def from_response(request: str, status: int, text: str) -> "ApiError":
        """The error for a refused request, in the API server's own words if its answer is a Status object."""
        try:
            message = json.loads(text)["message"]
        except (ValueError, LookupError, TypeError):
            message = None
        return ApiError(message or f"{request} answered {status}: {text[:200]}", status)


class UnknownKind(ApiError):
    """The cluster has no such kind, usually because its CRD is not installed."""

    def __init__(self, api_version: str, kind: str) -> None:
        super().__init__(f"the cluster serves no {kind} in {api_version}", HTTPStatus.NOT_FOUND)
