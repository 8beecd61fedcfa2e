"""The commands that look for fixes, and what they share."""
