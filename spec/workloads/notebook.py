"""The keys of a notebook."""

from typing import Annotated, Literal

from pydantic import Field

from gpuyard.spec.base import OneOrMore
from gpuyard.spec.workloads.common import Image, ObjectName, PodKeys


class NotebookSpec(PodKeys):
    """A JupyterLab server that stops when it is idle."""

    kind: Literal["notebook"] = "notebook"
    image: Image | None = Field(None, description="An image with JupyterLab. By default Jupyter's PyTorch image.")
    volumes: Annotated[tuple[str, ...] | None, OneOrMore] = Field(
        None, description="The team's volumes to mount at `/volumes/NAME`. By default all."
    )
    idle_minutes: int = Field(60, ge=2, le=10**5, description="The notebook stops after about this long idle.")
    token_secret: ObjectName | None = Field(
        None, description="A Secret whose key `token` is the login token. By default Jupyter generates one."
    )
