"""Dynamic providers: steps of `pulumi up` that need the live cluster, AWS or the last update's state.

Pulumi's state holds each provider pickled by its import path. Moving or renaming a provider class in this package
makes `pulumi destroy` fail on every stack that exists. State holds the keys of their inputs too, so those must stay.
The classes have no instance attributes: all that they need is an input.

The "gates" change little or nothing. Other resources depend on a gate, so its refusal stops an update before they run.
"""
