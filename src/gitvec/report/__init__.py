"""Results as tables, machine formats and pages. Text from a repository stays text in each."""
