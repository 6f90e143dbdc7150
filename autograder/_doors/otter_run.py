"""Zips of version 1.0 name the plugin `autograder._doors.otter_run.Plugin`, so this must stay."""

from ..otter_plugin import Plugin

__all__ = ["Plugin"]
