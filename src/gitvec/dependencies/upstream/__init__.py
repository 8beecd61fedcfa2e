"""Fetch a dependency's repository, and find the commits in it that the pinned version lacks."""
