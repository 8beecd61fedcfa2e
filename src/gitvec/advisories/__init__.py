"""OSV records, and the commits that they name."""
