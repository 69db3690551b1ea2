"""The doors to a machine: its files, its programs, and the agent in its Pythons."""
