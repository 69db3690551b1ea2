"""fleet and diff of many, with real ClusterShell and stand-ins for ssh and srun. The real ones: test_real_cluster."""

import json
import os
import pty
import signal
import subprocess
import sys

import pytest

from tests.lab.cluster import Cluster, eventually_empty
from tests.lab.environment import write
from tests.lab.machine import DOCTOR, GT730, RTX4090, Answer

HOSTILE = "<img src=x> [a](b) | \x1b[31m"


@pytest.fixture
def cluster(tmp_path):
    return Cluster(tmp_path)


@pytest.fixture
def lab(cluster, env):
    """gpu1 to gpu4 are sound, and gpu4 has lost a card. gpu5 and gpu6 await a reboot. gpu7 is down."""
    cluster.replays("gpu1 gpu2", cluster.machine("usual").nvidia(RTX4090, RTX4090, driver="580.95.05"), env)
    cluster.replays("gpu3", cluster.machine("older").nvidia(RTX4090, RTX4090, driver="550.144.03"), env)
    cluster.replays("gpu4", cluster.machine("one").nvidia(RTX4090, driver="580.95.05"), env)
    updated = cluster.machine("updated").nvidia(RTX4090, RTX4090, driver="580.95.05", module="550.144.03")
    return cluster.replays("gpu5 gpu6", updated, env)


@pytest.fixture
def sound(cluster, env):
    return cluster.replays("gpu1", cluster.machine("usual").nvidia(RTX4090, driver="580.95.05"), env)


def statuses(answer):
    return {name: node["status"] for name, node in answer.json["nodes"].items()}


def test_the_screen_has_causes_then_differences_then_absences(lab):
    answer = lab.run("gpu[1-7]")
    assert answer.code == 1 and max(map(len, answer.out.splitlines())) <= 80
    parts = [
        "7 nodes: 2 with a fault, 4 with no fault found, 1 not examined",
        "driver.version-mismatch gpu[5-6]",
        "1. Reboot",
        "cards 2 x GeForce RTX 4090 gpu[1-3,5-6] 1 x GeForce RTX 4090 gpu4",
        "550.144.03 gpu3",
        "gpu7 unreachable: ssh: connect to port 22: No route to host",
        "No fault found on gpu[1-4]. Not tried:",
    ]
    places = [answer.words.index(part) for part in parts]
    assert places == sorted(places) and answer.words.count("1. Reboot") == 1


def test_json_and_the_exit_codes(lab):
    answer = lab.run("gpu[1-3], gpu5", "--format", "json")
    assert [node["root_cause"] for node in answer.json["nodes"].values()] == [None] * 3 + ["driver.version-mismatch"]
    assert [(group["nodes"], group["count"]) for group in answer.json["groups"]] == [("gpu5", 1)]
    assert [lab.run(nodes).code for nodes in ("gpu[1-4]", "gpu[1,7]", "gpu[5,7]")] == [0, 3, 1]


def test_strict_fails_on_a_nodes_warning(cluster, env):
    hot = cluster.machine("hot").nvidia(RTX4090, driver="580.95.05").set(SIM_HEALTH="0,0,0,0,64,95,16,0")
    cluster.replays("gpu1", hot, env)
    assert "gpu.throttled (warning)" in cluster.run("gpu1").words
    assert (cluster.run("gpu1").code, cluster.run("gpu1", "--strict").code) == (0, 1)


def test_one_cause_with_two_cures_is_two_groups(cluster, env):
    cluster.replays("gpu1", cluster.machine("new").nvidia(RTX4090, module="nouveau"), env)
    cluster.replays("gpu2", cluster.machine("old").nvidia(GT730, module="nouveau"), env)
    first, second = cluster.run("gpu[1-2]", "--format", "json").json["groups"]
    assert first["root_cause"] == second["root_cause"]
    assert "470" in json.dumps(second["plan"]) and "470" not in json.dumps(first["plan"])


def test_options_reach_the_node_as_they_were_typed(cluster, tmp_path):
    cluster.node("gpu1", f'printf "%s\\n" "$@" > {tmp_path}/got')
    cluster.run("gpu1", "--quick", "--expect", "cuda", "--python", "~/it's $(odd) `env`")
    assert (tmp_path / "got").read_text().splitlines()[2:] == [
        "--quick",
        "--python=~/it's $(odd) `env`",
        "--expect=cuda",
    ]
    assert "hostkey" not in (tmp_path / "calls").read_text().lower()


@pytest.mark.parametrize(
    ("nodes", "named"),
    [
        ("-oProxyCommand=true", "-oProxyCommand"),
        ("gpu1,-V", "-V"),
        ("a;reboot", "a;reboot"),
        ("../up", "../up"),
        ("gpu[1-", "not a node set"),
        ("gpu[9-1]", "not a node set"),
        ("gpu1!gpu1", "empty"),
        ("gpu[1-9999999999]", "more than 4096"),
        ("r[1-999]n[1-999]", "more than 4096"),
    ],
)
def test_what_is_no_node_set_is_refused_before_any_ssh(cluster, tmp_path, nodes, named):
    answer = cluster.run(nodes)
    assert answer.code == 2 and named in answer.err and not (tmp_path / "calls").exists()


def test_a_node_without_the_controllers_doctor_runs_its_own(sound, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["/only/on/the/controller/accel-doctor"])
    assert "it has no accel-doctor; install it there, or pass --send" in sound.head.run("fleet", "gpu1").words
    write(tmp_path / "bin/accel-doctor", sound.doctor.read_text()).chmod(0o755)
    assert sound.head.run("fleet", "gpu1").code == 0


def test_other_refusals_name_their_cause(cluster, machine, tmp_path):
    assert "ssh, which is not on PATH" in machine.run("fleet", "gpu1").err
    assert "srun, which is not on PATH" in machine.run("fleet", "gpu1", "--via", "slurm").err
    assert "--send" in cluster.head.run("fleet", "gpu1", "--send", tmp_path / "absent").err
    assert "--save" in cluster.run("gpu1", "--save", cluster.doctor).err


def test_where_clustershell_is_absent_it_says_so(machine, monkeypatch):
    monkeypatch.setitem(sys.modules, "ClusterShell", None)
    answer = machine.run("fleet", "gpu1")
    assert answer.code == 2 and "ClusterShell" in answer.err


def test_a_bad_node_costs_only_its_row_and_leaves_nothing(sound):
    sound.answers("rubbish", "\x00\xff{[").answers("other", '{"schema_version": 1, "snapshot": {"cards": 7}}')
    sound.answers("deep", "[" * 100_000).node("silent", "true").node("flood", "yes")
    sound.node("noisy", "yes | head -c 20000000 >&2; sleep 987")
    sound.node("crash", "echo Segmentation fault >&2; kill -SEGV $$")
    sound.node("hung", 'trap "" TERM; sleep 987 & sleep 987')
    answer = sound.run("gpu1,rubbish,other,deep,silent,flood,noisy,crash,hung", "--timeout", "8", "--format", "json")
    failed = dict.fromkeys(("rubbish", "other", "deep", "silent", "flood", "crash"), "failed")
    assert statuses(answer) == {"gpu1": "examined", "hung": "timeout", "noisy": "timeout", **failed}
    assert "4 MiB" in answer.json["nodes"]["flood"]["reason"]
    assert "Segmentation fault" in answer.json["nodes"]["crash"]["reason"]
    assert answer.code == 3 and sound.leftovers() == []


def test_no_race_holds_up_nodes_that_end_at_once(cluster):
    for number in range(100):
        cluster.node(f"gpu{number}", "echo nothing >&2")
    nodes = cluster.run("gpu[0-99]", "--timeout", "30", "--fanout", "8", "--format", "json").json["nodes"]
    assert {node["reason"] for node in nodes.values()} == {"nothing"}


def test_a_nodes_verdict_is_not_taken_on_trust(lab):
    lie = json.loads((lab.folder / "answers/gpu5").read_text()) | {"findings": []}
    assert lab.answers("gpu5", json.dumps(lie)).run("gpu5").code == 1


@pytest.mark.parametrize(("form", "forbidden"), [("text", "\x1b"), ("markdown", "[a](b)"), ("html", "<img")])
def test_a_nodes_words_stay_text(sound, form, forbidden):
    report = (sound.folder / "answers/gpu1").read_text()
    sound.answers("gpu2", report.replace("Ubuntu 22.04", json.dumps(HOSTILE)[1:-1]))
    sound.node("gpu3", f"echo '{HOSTILE}' >&2; exit 9")
    out = sound.run("gpu[1-3]", "--format", form).out
    assert out.count("src=x") == 2 and forbidden not in out and "\x1b" not in out


def test_the_page_has_a_grid_of_all_nodes(lab):
    page = lab.run("gpu[4-7]", "--format", "html").out
    cells = [("sound", "gpu4"), ("error", "gpu5"), ("error", "gpu6"), ("absent", "gpu7")]
    assert all(f'<li class="{standing}"><b>{name}</b>' in page for standing, name in cells)


def test_ctrl_c_gives_what_has_come_and_a_terminal_shows_progress(sound):
    sound.node("gpu2", "sleep 987").node("gpu3", "sleep 987")
    terminal, stderr = pty.openpty()
    command = [*DOCTOR, *sound.words("gpu[1-3]", "--format", "json")]
    env = sound.head.env | {"TERM": "xterm"}
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=stderr, text=True) as doctor:
        os.close(stderr)
        shown = b""
        while b"1 of 3 nodes" not in shown:
            shown += os.read(terminal, 4096)
        doctor.send_signal(signal.SIGINT)
        answer = Answer(0, doctor.communicate(timeout=30)[0], "")
    os.close(terminal)
    assert statuses(answer) == {"gpu1": "examined", "gpu2": "failed", "gpu3": "failed"}
    assert answer.json["interrupted"] and doctor.returncode == 3 and sound.leftovers() == []


def test_saved_reports_give_the_same_groups_again(lab, machine, tmp_path):
    live = lab.run("gpu[1-7]", "--save", tmp_path / "night", "--format", "json").json
    again = machine.run("diff", tmp_path / "night", "--format", "json")
    assert (again.json["groups"], again.json["differences"], again.code) == (live["groups"], live["differences"], 0)
    saved = json.loads((tmp_path / "night/gpu5.json").read_text())["snapshot"]
    assert (saved["node"], saved["examined_at"]) == ("gpu5", live["nodes"]["gpu5"]["examined_at"])
    assert machine.run("explain", tmp_path / "night/gpu5.json", "--format", "json").roots == ["driver.version-mismatch"]


def test_saved_reports_are_english_unless_a_language_is_given(lab, tmp_path, monkeypatch):
    monkeypatch.setenv("LC_MESSAGES", "zh_CN.UTF-8")
    assert "个节点" in lab.run("gpu5", "--save", tmp_path / "default").out
    lab.run("gpu5", "--save", tmp_path / "asked", "--lang", "zh-CN")
    default, asked = (json.loads((tmp_path / name / "gpu5.json").read_text()) for name in ("default", "asked"))
    assert default["findings"][0]["title"].isascii() and "内核模块" in asked["findings"][0]["title"]


def test_saving_again_keeps_the_earlier_report(sound, machine, tmp_path):
    sound.run("gpu1", "--save", tmp_path / "night")
    sound.run("gpu1", "--save", tmp_path / "night")
    (earlier,) = (tmp_path / "night/earlier").iterdir()
    assert machine.run("diff", earlier, tmp_path / "night/gpu1.json").code == 0


def test_a_report_that_cannot_be_saved_does_not_cost_the_diagnosis(sound, tmp_path):
    write(tmp_path / "night/gpu1.json")
    write(tmp_path / "night/earlier")
    answer = sound.run("gpu1", "--save", tmp_path / "night")
    assert "No fault found on gpu1" in answer.out and "gpu1.json was not written" in answer.err


def test_diff_of_many_files_names_them_and_survives_a_bad_one(lab, machine, tmp_path):
    files = [lab.folder / "answers" / name for name in ("gpu1", "gpu2", "gpu3")]
    answer = machine.run("diff", *files, write(tmp_path / "cut.json", '{"schema_version": 1, "snap'))
    assert "580.95.05 gpu[1-2] 550.144.03 gpu3" in answer.words and "cut.json" in answer.words
    assert "second report" in machine.run("diff", files[0]).err
    assert "no such file" in machine.run("diff", *files, tmp_path / "absent").err


SINFO = """
gpu1 batch idle gpu:a100:4(S:0-1),gpu:t4:1 gpu:a100:0(IDX:N/A),gpu:t4:0(IDX:N/A)
gpu1 debug idle gpu:a100:4(S:0-1),gpu:t4:1 gpu:a100:0(IDX:N/A),gpu:t4:0(IDX:N/A)
gpu2 batch mixed gpu:4 gpu:(null):1(IDX:0)
gpu3 batch drained gpu:4 gpu:0
gpu4 batch idle gpu:4 gpu:0
"""
SRUN = """
echo "$SLURM_JOB_ID" "$@" | cut -c1-200 >> {folder}/calls
case "$*" in *nodelist=gpu4*) echo "srun: error: Requested nodes are busy" >&2; exit 1; esac
while [ "$1" != sh ]; do shift; done
NODE={folder}/nodes/gpu1 exec "$@"
"""


def test_slurm_gets_one_job_for_each_free_node_with_its_gpus(sound, tmp_path):
    sound.head.prints("sinfo", SINFO).program("srun", SRUN.format(folder=tmp_path)).set(SLURM_JOB_ID=7654)
    answer = sound.run("gpu[1-4]", "--via", "slurm", "--format", "json")
    assert statuses(answer) == {"gpu1": "examined", "gpu2": "busy", "gpu3": "unreachable", "gpu4": "busy"}
    calls = (tmp_path / "calls").read_text()
    assert "--nodelist=gpu1 --partition=batch,debug --gres=gpu:5" in calls
    assert not any(word in calls for word in ("gpu2", "gpu3", "7654"))


def test_a_node_ends_the_doctor_when_the_controller_is_killed(cluster, tmp_path):
    cluster.node("gpu1", f"touch {tmp_path}/started; sleep 987")
    with subprocess.Popen([*DOCTOR, *cluster.words("gpu1")], env=cluster.head.env) as doctor:
        assert not eventually_empty(lambda: not (tmp_path / "started").exists())
        doctor.kill()
    assert cluster.leftovers() == []
