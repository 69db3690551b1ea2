"""The ML libraries that the doctor knows: one file in `entries/` for each. docs/extending.md shows how to add one.

Code elsewhere asks an entry. Only a library's own rules and probe know it by name.
"""
