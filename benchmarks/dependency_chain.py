"""The longest chain of resources that `pulumi up` must create in turn: `python benchmarks/dependency_chain.py`.

Each stack is rendered, and followed along the edges that the engine obeys: dependencies, parent and provider. It is
done for all resources, and for those that wait for machines or pods. The baseline is creating them one at a time.
"""

from functools import cache
from pathlib import Path

from gpuyard.operations.render import Resource, render
from gpuyard.policies.review import review_file
from gpuyard.stacks import AiCluster

SLOW = {"Addon", "Cluster", "LustreFileSystem", "MountTarget", "NatGateway", "NodeGroup", "Release", "Validation"}


def kind(resource: Resource) -> str:
    return resource["type"].rpartition(":")[2]


def longest_chain(resources: list[Resource], counted: set[str]) -> list[Resource]:
    """The chain of dependencies that has the most resources whose URNs are in `counted`."""
    by_id = {each["id"]: each for each in resources}

    @cache
    def ending_at(urn: str) -> list[Resource]:
        resource = by_id[urn]
        before = sorted({*resource["dependsOn"], resource["parent"], resource["provider"]} & by_id.keys())
        return [*max(map(ending_at, before), key=len, default=[]), *([resource] if urn in counted else [])]

    return max(map(ending_at, by_id), key=len)


def measure(file: Path) -> None:
    if not (cluster := review_file(file).cluster):
        raise SystemExit(f"{file.name} has errors.")
    resources = render(lambda: AiCluster(cluster.name, cluster))
    created = [each for each in resources if not each["type"].startswith(("gpuyard:", "pulumi:providers:"))]
    for title, counted in (("all", created), ("slow", [each for each in created if kind(each) in SLOW])):
        chain = longest_chain(resources, {each["id"] for each in counted})
        print(f"{file.name}, {title}: {len(chain)} in turn of {len(counted)}, {len(chain) / len(counted):.2f}")
        for resource in chain:
            print(f"  {kind(resource):<34}{resource['name']}")


if __name__ == "__main__":
    for stack_file in sorted(Path(__file__).parents[1].glob("Pulumi.*.yaml")):
        measure(stack_file)
