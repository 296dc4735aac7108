"""What commands do differently on each kind of site: logging in, rehearsing and auditing."""
