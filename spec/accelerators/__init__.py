"""The kinds of accelerator that a pool can have."""
