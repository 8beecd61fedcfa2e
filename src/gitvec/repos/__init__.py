"""Whole repositories: their functions, their three views, the index, search, clusters and classes."""
