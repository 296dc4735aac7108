"""The rules of single add-ons. Each module is named after its add-on, and is loaded only if a cluster uses that."""
