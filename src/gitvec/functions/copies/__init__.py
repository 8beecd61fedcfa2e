"""Recognise copied code by its tokens, whatever its path, layout, comments and names."""
