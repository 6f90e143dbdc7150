"""What is particular to each learning management system (LMS). `systems.py` lists them."""
