"""Nodes behind a stand-in for ssh. Each is a shell script, which may replay the report of a simulated machine."""

import os
import shlex
import time

import psutil

from tests.lab.environment import write
from tests.lab.machine import Machine

SSH = """
echo "$@" | cut -c1-200 >> {folder}/calls
while [ "$1" != -- ]; do shift; done
export NODE={folder}/nodes/$2 TMPDIR={folder}/tmp PATH=$PATH:{folder}/bin
[ -e "$NODE" ] || {{ echo "ssh: connect to host $2 port 22: No route to host" >&2; exit 255; }}
echo "Welcome to $2 {{"
exec sh -c "$3"
"""


class Cluster:
    def __init__(self, folder):
        self.folder, self.head = folder, Machine(folder / "head")
        self.head.program("ssh", SSH.format(folder=folder))
        self.doctor = write(folder / "doctor", '#!/bin/sh\n. "$NODE"\n')
        (folder / "tmp").mkdir()

    def node(self, name, script):
        write(self.folder / "nodes" / name, script)
        return self

    def answers(self, name, text):
        return self.node(name, f"cat {shlex.quote(str(write(self.folder / 'answers' / name, text)))}")

    def machine(self, name):
        return Machine(self.folder / name)

    def replays(self, names, machine, patient, *flags):
        report = machine.run("report", "--quick", "--format", "json", "--python", patient.python, *flags)
        for name in names.split():
            self.answers(name, report.out)
        return self

    def words(self, nodes, *flags):
        return ["fleet", "--send", str(self.doctor), *map(str, flags), "--", nodes]

    def run(self, nodes, *flags):
        return self.head.run(*self.words(nodes, *flags))

    def leftovers(self):
        """Processes and files, once the nodes have had time to clear them away."""

        def left():
            processes = psutil.process_iter(["environ", "cmdline"])
            own = [p for p in processes if (p.info["environ"] or {}).get("NODE", "").startswith(str(self.folder))]
            return [*(process.info["cmdline"] for process in own), *os.listdir(self.folder / "tmp")]

        return eventually_empty(left)


def eventually_empty(listing, seconds=15):
    deadline = time.monotonic() + seconds
    while (found := listing()) and time.monotonic() < deadline:
        time.sleep(0.1)
    return found
