"""Ask a language model whether the commits at the top of a ranking fix a vulnerability."""
