"""Stored vectors and their nearest neighbours."""
