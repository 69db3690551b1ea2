"""Whether a framework's known extensions fit it and the card."""
