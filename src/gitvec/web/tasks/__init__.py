"""The long work that the page can ask for, one file for each kind."""
