"""From a project's lock files to the fixes that its dependencies lack."""
