"""Where a snapshot comes from: this machine, a stored report, a log, or a card that is not here."""
