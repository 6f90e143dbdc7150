"""The kinds of value. Each file here is loaded, so none is listed anywhere."""
