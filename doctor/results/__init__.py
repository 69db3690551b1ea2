"""What workflows give and renderers print. Plain data."""
