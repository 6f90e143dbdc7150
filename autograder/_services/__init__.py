"""What the commands and the app do to a results folder: grade, import, decide and publish."""
