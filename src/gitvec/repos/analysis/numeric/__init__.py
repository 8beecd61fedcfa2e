"""A few short numeric methods, for which SciPy and scikit-learn would add 200 MB to every install.

The tests hold each of them to the results of those libraries.
"""
