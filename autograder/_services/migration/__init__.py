"""From format 1 of a results folder to format 2. No other code knows what format 1 held."""
