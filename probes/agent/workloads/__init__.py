"""Checked work for each library. A module's `start()` imports its library and gives a Backend."""
