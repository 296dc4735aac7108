"""Closes two gaps in Pulumi's `protect` option.

The engine deletes a protected resource without asking in two cases: when the update that replaces it also lifts
`protect`, and when `.get()` under its name reads another one. A program cannot see the state, but a dynamic provider
sees its own last inputs. So each guarded resource has a ProtectionRecord beside it:

- While the resource is protected, the record comes after it, and so holds only what was really deployed.
- Otherwise the record comes before it, and refuses the update if its last inputs show one of those two cases.
"""

from typing import Any, cast

import pulumi
from pydantic.alias_generators import to_snake

from gpuyard.components.aws.immutable import watched_inputs
from gpuyard.components.dynamic.protection import ProtectionRecord


def guarded(opts: pulumi.ResourceOptions) -> pulumi.ResourceOptions:
    """`opts` with a ProtectionRecord added, for an AWS resource that holds data and is created or read by `.get()`."""
    return opts.merge(pulumi.ResourceOptions(transformations=[_add_record]))


def _add_record(args: pulumi.ResourceTransformationArgs) -> pulumi.ResourceTransformationResult | None:
    name, protected = f"{args.name}.{args.type_.rpartition(':')[2]}", bool(args.opts.protect)
    inputs: dict[str, Any] = {
        "kind": args.type_,
        "resource": args.name,
        "protected": protected,
        "physicalId": args.opts.id,
        "region": pulumi.Config("aws").get("region"),
        "inputs": {key: args.props.get(to_snake(key)) for key in watched_inputs(args.type_)},
    }
    if protected:
        inputs["physicalId"] = _id_of(cast(pulumi.CustomResource, args.resource))
        # The record is protected too. Otherwise an update that fails to delete the resource would delete the record.
        after = pulumi.ResourceOptions(parent=args.opts.parent, depends_on=[args.resource], protect=True)
        ProtectionRecord(name, inputs, after)
        return None
    record = ProtectionRecord(name, inputs, pulumi.ResourceOptions(parent=args.opts.parent, protect=False))
    return pulumi.ResourceTransformationResult(args.props, args.opts.merge(pulumi.ResourceOptions(depends_on=[record])))


async def _id_of(resource: pulumi.CustomResource) -> pulumi.Output[str]:
    """The resource's ID. It has none yet during its transformation, but this runs once its constructor has returned."""
    return resource.id
