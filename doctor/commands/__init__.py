"""Each command parses its options, calls one workflow, and prints.

All are loaded to build the command line. So each imports what it needs when it runs, and a command that examines
the machine does so before it imports the rest: its children then work while the doctor loads.
"""
