"""Python's lock files and installed environments."""
