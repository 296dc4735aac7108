"""Services for experiments, pipelines, datasets and serving."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from gpuyard.spec.addons.data_stores import DatabaseSpec, KeepsData, ObjectStoreSpec, Port
from gpuyard.spec.base import Model, Name, OneOrMore, refuse
from gpuyard.spec.quantity import Size
from gpuyard.spec.sites.eks.account import shaped
from gpuyard.spec.storage import AbsolutePath
from gpuyard.spec.team import Peers

MLFLOW_PORT = 5000
TRACKING_URI = f"http://mlflow.mlflow.svc:{MLFLOW_PORT}"

Teams = Annotated[tuple[str, ...] | None, OneOrMore]
_ServiceName = Annotated[str, shaped("name", "a Service's name", r"[a-z]([a-z0-9-]{0,61}[a-z0-9])?", "chat-v2")]


class MlflowSpec(KeepsData):
    teams: Teams = Field(None, description="Who may use it. By default, every team.")
    database: DatabaseSpec | None = Field(None, description="Your own. By default, on EKS, an RDS instance.")
    object_store: ObjectStoreSpec | None = Field(None, description="Your own. By default, on EKS, a bucket.")
    instance_class: Annotated[
        str, shaped("service-value", "an RDS class", r"db\.[a-z0-9-]+\.[a-z0-9]+", "db.m7g.large")
    ] = Field("db.t4g.medium", description="Of the RDS instance.")
    multi_az: bool = Field(False, description="Gives the RDS instance a standby in another zone.")


class ArgoWorkflowsSpec(KeepsData):
    object_stores: dict[str, ObjectStoreSpec] = Field(
        {}, description="By team, where its artifacts go. By default, on EKS, its own prefix in one bucket."
    )
    egress: Peers = Field(
        (), description="The addresses of the API server and the object stores, where gpuyard cannot know them."
    )


class DatasetSpec(Model):
    store: str = Field(description="The shared store to cache.")
    pool: str = Field(description="The pool whose local disks hold the cache.")
    size: Size = Field(description="The cache on each node.")
    path: AbsolutePath | None = Field(None, description="On an existing cluster, a folder on each node's NVMe disks.")
    warm: Annotated[tuple[AbsolutePath, ...], OneOrMore] = Field(
        ("/",), description="Folders of the store to load at once. `[]` loads nothing until it is read."
    )


class FluidSpec(Model):
    datasets: dict[Name, DatasetSpec] = Field(
        {}, description="Each becomes a read-only claim of its name, for the teams that have both its store and pool."
    )


class HeaderSpec(Model):
    name: Annotated[str, shaped("service-value", "a header's name", r"[A-Za-z0-9-]+", "x-model")] = Field(
        description="The header."
    )
    value: str = Field(min_length=1, description="Its exact value.")
    to: _ServiceName = Field(description="The server that gets these requests.")


class RouteSpec(Model):
    team: str = Field(description="Whose servers these are.")
    port: Port = Field(8000, description="The HTTP port of the route, and of each server's Service.")
    weights: dict[_ServiceName, Annotated[int, Field(ge=0, le=100)]] = Field(
        description="By server, its percentage of the requests that no header claims."
    )
    headers: tuple[HeaderSpec, ...] = Field((), description="The first that matches a request chooses its server.")

    @model_validator(mode="after")
    def _adds_up(self) -> Self:
        if (total := sum(self.weights.values())) != 100:
            refuse("route", f"These weights add up to {total}.", "Make them add up to 100.")
        return self

    @property
    def servers(self) -> set[str]:
        return {*self.weights, *(header.to for header in self.headers)}


class IstioSpec(Model):
    routes: dict[_ServiceName, RouteSpec] = Field(
        {}, description="Each is a name in its team's namespace that divides requests among servers."
    )
