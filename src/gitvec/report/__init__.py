"""Results as tables and machine formats. Text from a repository stays text in each."""
