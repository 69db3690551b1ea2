"""fleet through a real sshd and real Slurm, in a network that has only loopback. The cards are simulated.

Opt in to Slurm with ACCEL_DOCTOR_SLURM=/some/folder. Debian's packages are unpacked there, and start no service.
"""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from scripts.private_network import SYSTEM_PATH, private_network
from tests.lab.cluster import eventually_empty
from tests.lab.environment import write
from tests.lab.machine import DOCTOR, RTX4090, Answer, Machine
from tests.lab.tools import lacking

NODES = ["gpu1", "gpu2", "gpu3", "gpu4"]
SLURM_PACKAGES = ["slurmctld", "slurmd", "slurm-client", "slurm-wlm-basic-plugins", "munge", "libmunge2"]
SLURM_CONF = """
ClusterName=lab
SlurmctldHost=head(127.0.0.1)
SlurmUser=root
AuthInfo=socket=/run/munge.socket
PluginDir={plugins}
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
StateSaveLocation=/run/state
SlurmdSpoolDir=/run/spool-%n
SlurmdPidFile=/run/%n.pid
GresTypes=gpu
NodeName=gpu[1-4] NodeHostname=head NodeAddr=127.0.0.1 Port=[17001-17004] CPUs=2 Gres=gpu:2
PartitionName=gpus Nodes=gpu[1-4]
"""


@pytest.fixture
def network(tmp_path):
    for name in ("sshd", "ssh", "ip", "ps", "unshare"):
        shutil.which(name, path=SYSTEM_PATH) or lacking(name)
    if os.geteuid() and subprocess.run("sudo -n true", shell=True, capture_output=True).returncode:
        lacking("root, or sudo")
    with private_network(tmp_path, NODES) as network:
        assert [line.split()[1] for line in network.run("ip", "-o", "link", "show", "up").splitlines()] == ["lo:"]
        yield network


def cards(folder, driver, **options):
    variables = Machine(folder / driver).nvidia(RTX4090, RTX4090, driver=driver, **options).env
    return {name: value for name, value in variables.items() if name not in ("PATH", "HOME")}


def fleet(network, *words, prefix=()):
    command = network.inside(*prefix, *DOCTOR, "fleet", "--quick", "--format=json", *words)
    done = subprocess.run(command, capture_output=True, text=True)
    return Answer(done.returncode, done.stdout, done.stderr)


def outcomes(answer):
    return [node["root_cause"] or node["status"] for node in answer.json["nodes"].values()]


def doctors_in(network):
    return eventually_empty(lambda: [line for line in network.commands() if "accel-doctor" in line or "987" in line])


def test_real_ssh_reaches_known_hosts_only(network, env, tmp_path):
    network.start_sshd({"gpu1": cards(tmp_path, "580.95.05"), "gpu2": cards(tmp_path, "550.144.03"), "gpu3": {}})
    known = (tmp_path / ".ssh/known_hosts").read_text()
    answer = fleet(network, "gpu[1-4]", "--python", env.python, "--expect", "cuda")
    assert outcomes(answer) == ["examined", "examined", "gpu.missing", "unreachable"]
    assert "Host key verification failed" in answer.json["nodes"]["gpu4"]["reason"]
    assert (tmp_path / ".ssh/known_hosts").read_text() == known
    assert answer.json["differences"][1]["values"] == {"580.95.05": "gpu1", "550.144.03": "gpu2", "none": "gpu3"}


def test_a_hung_node_is_left_clean_though_sshd_ends_nothing(network, tmp_path):
    (tmp_path / "noexec").mkdir()
    network.run("mount", "-t", "tmpfs", "-o", "noexec", "none", tmp_path / "noexec")
    network.start_sshd({"gpu1": {"TMPDIR": str(tmp_path / "noexec")}})
    hangs = write(tmp_path / "hangs", '#!/bin/sh\necho "$0" > ~/ran; sleep 987 & sleep 987\n')
    assert outcomes(fleet(network, "gpu1", "--send", hangs, "--timeout", "6")) == ["timeout"]
    assert doctors_in(network) == []
    assert not Path((tmp_path / "ran").read_text().strip()).parent.exists()


def unpacked_slurm():
    folder = Path(os.environ["ACCEL_DOCTOR_SLURM"]).absolute()
    if not (folder / "usr").exists():
        folder.mkdir(parents=True, exist_ok=True)
        subprocess.run(["apt-get", "download", "-q", *SLURM_PACKAGES], cwd=folder, check=True)
        for package in folder.glob("*.deb"):
            subprocess.run(["dpkg", "-x", package, folder], check=True)
        for daemon in folder.glob("usr/sbin/*-wlm"):  # under any other name, Slurm drops Gres= without a word
            shutil.copy(daemon, daemon.with_name(daemon.name.removesuffix("-wlm")))
    return folder


@pytest.fixture
def slurm(network, tmp_path):
    """The words that put a command in the cluster."""
    files = unpacked_slurm()
    (plugins,) = files.glob("usr/lib/*/slurm-wlm")
    write(tmp_path / "slurm.conf", SLURM_CONF.format(plugins=plugins))
    write(tmp_path / "gres.conf", "Name=gpu File=/dev/null\nName=gpu File=/dev/zero\n")
    network.run("mount", "-t", "overlay", "none", "-o", f"lowerdir={files}/usr:/usr", "/usr")
    prefix = ["env", f"SLURM_CONF={tmp_path}/slurm.conf"]
    network.run("sh", "-c", "umask 077; head -c 128 /dev/urandom > /run/munge.key; mkdir /run/state")
    own_files = [f"--{kind}-file=/run/munge.{kind}" for kind in ("key", "log", "pid", "seed")]
    network.run("munged", "--force", "--socket=/run/munge.socket", *own_files)
    network.run(*prefix, "slurmctld")
    for node in NODES:
        network.run(*prefix, "slurmd", "-N", node)
    network.wait_for(*prefix, "sh", "-c", "sinfo -h -t idle -o %D | grep -x 4")
    return prefix


@pytest.mark.skipif(not os.environ.get("ACCEL_DOCTOR_SLURM"), reason="opt in with ACCEL_DOCTOR_SLURM")
def test_real_slurm_gives_each_free_node_its_gpus_and_leaves_jobs_alone(network, slurm, env, tmp_path):
    def jobs():
        return network.run(*slurm, "squeue", "-h", "-o", "%j %T").splitlines()

    network.run(*slurm, "sbatch", "-pgpus", "-Jtraining", "-wgpu2", "--gres=gpu:1", "--wrap=sleep 600")
    network.run(*slurm, "scontrol", "update", "nodename=gpu3", "state=drain", "reason=repair")
    assert not eventually_empty(lambda: jobs() != ["training RUNNING"])
    prefix = [*slurm, *(f"{name}={value}" for name, value in cards(tmp_path, "580.95.05").items())]
    words = ["--via=slurm", "--python", env.python, "--expect=cuda"]

    answer = fleet(network, "gpu[1-5]", *words, "--save", tmp_path / "night", prefix=prefix)
    assert outcomes(answer) == ["examined", "busy", "unreachable", "examined", "unreachable"]
    assert '"CUDA_VISIBLE_DEVICES": "0,1"' in (tmp_path / "night/gpu1.json").read_text()

    hangs = write(tmp_path / "hangs", "#!/bin/sh\nsleep 987 & sleep 987\n")
    assert outcomes(fleet(network, "gpu1", *words, "--send", hangs, "--timeout=5", prefix=prefix)) == ["timeout"]
    assert doctors_in(network) == []
    assert not eventually_empty(lambda: jobs() != ["training RUNNING"])
