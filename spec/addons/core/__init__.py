"""The records of the add-ons that every site and accelerator can use: queues and monitoring."""
