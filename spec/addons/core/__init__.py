"""The records of add-ons that have no key of their own in a stack file, and belong to no site or accelerator."""
