"""The pages of the app, each with the changes that can be made on it."""
