"""Build data sets from labels, tickets, messages and functions, and read them."""
