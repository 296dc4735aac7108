"""Renders programs, and finds resources among the result."""

import json
from functools import cache, cached_property

from gpuyard.operations.render import render
from support.stacks import cluster


class Resources(list):
    def of(self, type_suffix):
        """The resources whose type token ends with these whole parts, as in `of("eks/nodeGroup:NodeGroup")`."""
        return Resources(each for each in self if f":{each['type']}".endswith(f":{type_suffix.lstrip(':')}"))

    def one(self, type_suffix, name_part=""):
        found = [each for each in self.of(type_suffix) if name_part in each["name"]]
        assert len(found) == 1, f"{type_suffix} {name_part!r} matches {[each['name'] for each in found]}"
        return found[0]

    def release(self, chart_key):
        (found,) = (each for each in self.of("Release") if each["inputs"]["name"] == chart_key)
        return found

    @cached_property
    def by_id(self):
        return {each["id"]: each for each in self}

    def depends(self, dependent, dependency):
        """Whether the engine creates `dependent` after `dependency`, and deletes it before."""
        seen, todo = set(), [dependent["id"]]
        while todo:
            resource = self.by_id[todo.pop()]
            edges = {*resource["dependsOn"], resource["parent"], resource["provider"]} & self.by_id.keys()
            todo += edges - seen
            seen |= edges
        return dependency["id"] in seen


def rendered_program(program, config=None):
    return Resources(render(program, config))


def rendered(stack_name, edits=None):
    """The resources of a whole stack. The result is shared between tests: do not change it."""
    return _rendered(stack_name, json.dumps(edits))


@cache
def _rendered(stack_name, edits):
    from gpuyard.stacks import AiCluster

    resolved = cluster(stack_name, json.loads(edits))
    return rendered_program(lambda: AiCluster(resolved.name, resolved).export())
