"""A small library of layers, which you complete."""
