"""Subclasses of the services that need more of AWS than a bucket, a database or an identity. `AwsCloud` lists them."""
