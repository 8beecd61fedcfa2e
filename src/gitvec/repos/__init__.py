"""Whole source trees: their functions and path contexts."""
