"""Decide from content alone which forks, vendored copies and releases lack a fix."""
