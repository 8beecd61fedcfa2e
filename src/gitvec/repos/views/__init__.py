"""The three views of a repository: its metadata, its structure and its source."""
