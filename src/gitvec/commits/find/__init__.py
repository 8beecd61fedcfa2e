"""Find the commit that fixes a flaw, from an advisory or a description of it."""
