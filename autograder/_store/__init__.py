"""A results folder: its one database, and the files that are kept by their digests."""
