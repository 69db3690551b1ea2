"""A report's stored formats, its redaction, and the differences between two."""
