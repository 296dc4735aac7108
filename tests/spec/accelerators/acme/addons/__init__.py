"""The records of Acme's add-ons."""
