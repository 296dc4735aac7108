"""Every kind of site that gpuyard has. A site's module is imported only for a stack file that has its section."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from gpuyard.spec.sites.profile import SiteProfile

if TYPE_CHECKING:
    from gpuyard.spec.cluster import ClusterSpec

SITES = {
    "eks": "gpuyard.spec.sites.eks.profile:EksProfile",
    "existing": "gpuyard.spec.sites.existing.profile:ExistingProfile",
}
"""Each site's `SiteProfile` as `MODULE:CLASS`, by the key of its section in the stack file."""


def sites_of(spec: "ClusterSpec") -> tuple[SiteProfile, ...]:
    """A profile for each site whose section `spec` has, or the stand-in for a missing site if it has none."""
    found = tuple(resolve_name(_profile(key, section))(section) for key in SITES if (section := getattr(spec, key)))
    return found or (resolve_name("gpuyard.spec.sites.missing:MissingProfile")(),)


def _profile(key: str, section: Any) -> str:
    """The path of what makes a section's profile. An existing cluster on EKS can do more than any other."""
    if key == "existing" and section.distribution == "eks":
        return "gpuyard.spec.sites.eks.existing.profile:profile_for"
    return SITES[key]
