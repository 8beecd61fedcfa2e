"""Give a commit that has been read its scores and their evidence."""
