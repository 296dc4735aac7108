"""A bursty trace of job submissions: the teams take turns to submit more than the whole cluster holds."""

import random
from dataclasses import dataclass

NODES, GPUS_PER_NODE = 8, 8
GPUS = NODES * GPUS_PER_NODE
TEAMS = ("audio", "language", "robotics", "vision")
GUARANTEE = GPUS // len(TEAMS)

BURSTS, JOBS_PER_BURST, SECONDS_PER_BURST = 6, 18, 25
SIZES = (1, 1, 1, 2, 2, 4, 8, 16)
SHORTEST, LONGEST = 15, 35


@dataclass(frozen=True)
class Job:
    """One job of a trace: when it is submitted, and how long it needs its GPUs."""

    name: str
    team: str
    gpus: int
    submitted: float
    seconds: float

    @property
    def pods(self) -> int:
        return max(1, self.gpus // GPUS_PER_NODE)


@dataclass(frozen=True)
class Trace:
    """The jobs to submit, and the period over which they arrive."""

    jobs: list[Job]
    seconds: float

    @property
    def offered(self) -> float:
        """The work submitted, as a multiple of what the cluster can do in the trace's time."""
        return sum(job.gpus * job.seconds for job in self.jobs) / (GPUS * self.seconds)


def trace(seed: int, stretch: float = 1) -> Trace:
    """The trace for a seed. `stretch` multiplies every time in it."""
    dice = random.Random(seed)
    turns = dice.sample(TEAMS, len(TEAMS))
    jobs = [
        Job(
            name=f"job-{burst}-{index}",
            team=turns[burst % len(turns)],
            gpus=dice.choice(SIZES),
            submitted=burst * SECONDS_PER_BURST * stretch,
            seconds=dice.uniform(SHORTEST, LONGEST) * stretch,
        )
        for burst in range(BURSTS)
        for index in range(JOBS_PER_BURST)
    ]
    return Trace(jobs, BURSTS * SECONDS_PER_BURST * stretch)
