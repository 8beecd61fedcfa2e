"""JavaScript's lock files and installed packages."""
