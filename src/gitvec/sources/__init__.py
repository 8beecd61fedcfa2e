"""Where repositories and tickets come from: lists, folders of clones, GitHub and Jira."""
