"""The reader's program. Its pod has only Python's standard library, and the modules that `reader.sources` lists."""
