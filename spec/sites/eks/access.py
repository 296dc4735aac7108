"""Who may log in to an EKS cluster. EKS takes one access entry for each IAM principal."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from gpuyard.spec.resolved.team import Team

PRINCIPAL = re.compile(
    r"arn:(?P<partition>aws[a-z-]*):iam::(?P<account>\d{12}):(?P<kind>role|user)/([!-~]+/)?(?P<name>[\w+=,.@-]{1,64})",
    re.ASCII,
)


@dataclass(frozen=True)
class Principal:
    """An IAM role or user, with the rights and Kubernetes groups that its access entry gives it."""

    arn: str
    admin: bool
    groups: tuple[str, ...]
    viewer: bool = False

    @property
    def key(self) -> str:
        """A name for Pulumi that is unique like the ARN, but lacks the `::` that separates the parts of a URN."""
        return re.sub("[:/]+", "-", self.arn.partition("::")[2])


def principals(admins: Iterable[str], teams: Iterable[Team], viewers: Iterable[str] = ()) -> list[Principal]:
    """One principal for each ARN among the administrators, the viewers and the teams' `awsRoles`, sorted by ARN."""
    administrators, readers = set(admins), set(viewers)
    groups: dict[str, list[str]] = {arn: [] for arn in administrators | readers}
    for team in teams:
        for arn, role in team.spec.aws_roles.items():
            groups.setdefault(arn, []).append(team.group(role))
    return [Principal(arn, arn in administrators, tuple(sorted(groups[arn])), arn in readers) for arn in sorted(groups)]
