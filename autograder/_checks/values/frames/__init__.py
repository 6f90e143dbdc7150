"""What the kind for Series and DataFrames is built from. Pandas is loaded when one is met."""
