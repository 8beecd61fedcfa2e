"""Read what a commit changes: its files, path contexts, hunks and words."""
