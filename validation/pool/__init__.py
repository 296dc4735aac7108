"""Validation of one pool: its inventory, each GPU, and collectives inside and across its nodes."""
