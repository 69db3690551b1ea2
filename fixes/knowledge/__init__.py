"""What cannot be read from the machine: releases, compatibility, known faults and driver recipes."""
