"""NAME.toml is a library's entry. NAME.py stands beside it only where data cannot describe its builds."""
