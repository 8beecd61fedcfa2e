"""Commits, changed files and trees out of a repository, folder or patch. Knows no language."""
