"""The parts of the speed benchmark, whose command is speed.py."""
