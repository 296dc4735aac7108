"""`services.logs`: Vector, which writes teams' logs to an object store, and the reader, which gives them back."""
