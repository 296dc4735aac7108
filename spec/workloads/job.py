"""The keys of a job, which runs once, as a sweep, or on a schedule."""

import math
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveInt, StringConstraints

from gpuyard.spec.base import AnyCase, Name, OneOrMore
from gpuyard.spec.loading.scalars import as_text
from gpuyard.spec.workloads.commands import OwnLauncher, own_launcher
from gpuyard.spec.workloads.common import Bounds, Image, PodKeys, Schedule, Source, Text, TimeZone, Words, one

Launcher = Literal["none", "torchrun", "jobset", "trainer", "mpi", "ray"]


def _values(value: Any) -> list[Any]:
    listed = value if isinstance(value, list | tuple) else [value]
    return [as_text(each) if isinstance(each, int | float) else each for each in listed]


Values = Annotated[tuple[Text, ...], BeforeValidator(_values, json_schema_input_type=list[str | float | bool])]


class JobSpec(PodKeys):
    """A workload that runs until it finishes, on one node or several."""

    kind: Literal["job"] = "job"
    image: Image = Field(description="The container image, with a tag or a digest.")
    command: Words = Field(min_length=1, description="What each pod runs, such as `python train.py --epochs 3`.")
    files: dict[Annotated[str, StringConstraints(pattern=r"^\.?[A-Za-z0-9_-][A-Za-z0-9_.-]*$")], str] = Field(
        {}, description="Small files by name, mounted in `/code`. A word of `command` that names one gets its path."
    )
    nodes: Bounds = Field(default_factory=one, description="The number of nodes, or `{min, max}` for an elastic job.")
    launcher: Annotated[Launcher | None, AnyCase] = Field(
        None, description="What starts the ranks. By default `torchrun` on several nodes, and `none` on one."
    )
    sweep: dict[Annotated[str, StringConstraints(pattern=r"^\w[\w.-]*$")], Values] = Field(
        {}, description="Values by option name. One trial runs for each combination, with `--OPTION=VALUE` appended."
    )
    parallel: PositiveInt | None = Field(
        None, description="How many trials run at once. By default, as many as the team's quota holds."
    )
    schedule: Schedule | None = Field(None, description="A cron schedule on which the job runs.")
    time_zone: TimeZone = Field("UTC", description="The time zone of `schedule`.")
    volumes: Annotated[tuple[str, ...] | None, OneOrMore] = Field(
        None, description="The team's volumes to mount at `/volumes/NAME`. By default all."
    )
    checkpoints: str | None = Field(
        None, description="The volume that holds `$CHECKPOINT_DIR`. By default the only one that can."
    )
    stage: dict[Name, Source] = Field({}, description="Folders to copy to the node first, each to `/data/NAME`.")
    metrics_port: int | None = Field(None, ge=1, le=65535, description="The port on which Prometheus scrapes each pod.")
    retries: NonNegativeInt = Field(3, le=1000, description="How many failures are retried. Preemption does not count.")
    grace_seconds: NonNegativeInt = Field(300, description="The time from SIGTERM to SIGKILL, for a last checkpoint.")
    deadline_hours: float | None = Field(
        None, gt=0, le=10**5, description="Stops the job after it has run this long without a break. By default, never."
    )
    keep_hours: NonNegativeInt = Field(168, le=10**5, description="How long a finished job and its logs stay.")

    @property
    def launched_by(self) -> Launcher:
        """The launcher in effect: `launcher`, or torchrun for several nodes or a command that starts with torchrun."""
        own = self.own_launcher
        torchrun = self.nodes.max > 1 or (own and own.kind == "torchrun" and not own.shell)
        return self.launcher or ("torchrun" if torchrun else "none")

    @property
    def own_launcher(self) -> OwnLauncher | None:
        """The launcher that the command itself starts, if any."""
        return own_launcher(self.command, self.files)

    @property
    def trials(self) -> int:
        """The number of combinations in `sweep`, which is 1 without a sweep."""
        return math.prod(len(values) for values in self.sweep.values())
