"""One file for each kind of value. Each file here is loaded, so none is listed anywhere."""
