"""From a traceback to the distributions behind it: who asked, and who could not provide."""
