"""An example course: regularization and logistic regression."""
