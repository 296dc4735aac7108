"""The components that install add-ons."""
