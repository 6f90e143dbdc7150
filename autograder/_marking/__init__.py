"""The web app in which staff mark a results folder."""
