"""For a site on which gpuyard creates some of what it creates on another, so that the other's rules apply too."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, ClassVar

from gpuyard.spec.findings import Finding

if TYPE_CHECKING:
    from gpuyard.spec.resolved import Cluster


class BorrowsRules(ABC):
    """A base class that such a site's `SiteProfile` also has."""

    lender: ClassVar[str]
    """The key of the site whose rules apply."""

    @abstractmethod
    def on_lender(self, cluster: "Cluster") -> "Cluster | None":
        """The part of `cluster` that those rules concern, as a cluster on that site. None if there is no such part."""

    @abstractmethod
    def restated(self, finding: Finding) -> Finding | None:
        """A finding on that part, with this site's keys. None if it is about something that gpuyard leaves alone."""
