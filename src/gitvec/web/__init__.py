"""The local web page and its JSON API: a thin layer over the Python API."""
