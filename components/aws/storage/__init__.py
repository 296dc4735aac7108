"""Storage on AWS, with one module for each kind of store and its driver."""
