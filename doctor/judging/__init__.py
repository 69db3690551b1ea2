"""The engine: it runs rules on a snapshot, and orders what they find. It knows no rule by name."""
