"""OSV records, and the commits and versions that they name."""
