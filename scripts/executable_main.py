"""The one-file executable starts here: as the command, or as a child of its own that runs the agent."""

import sys

from probes.access import bundle

bundle.restore_environment()
if sys.argv[1:2] == [bundle.AGENT_FLAG]:
    from probes.agent.launch import main

    main(sys.argv[-1])
else:
    from doctor.__main__ import start

    start()
