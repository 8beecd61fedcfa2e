"""The functions of repositories: kept in an index, sought in it, and counted to tell what holds what."""
