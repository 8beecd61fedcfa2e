"""Clusters and classes of the repositories in an index."""
