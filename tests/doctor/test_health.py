"""A card's health: from real pynvml on the simulated driver, from the kernel's log, and from pasted text."""

import dataclasses

import pytest

import doctor
from tests.lab.machine import A100, GT730, RTX4090

NEW = "580.95.05"
SOUND = {"ecc": 0, "pending": 0, "failed": 0, "retired": 0, "bits": 1, "celsius": 38, "lanes": 16, "nvlinks": 12}
LOADED = "NVRM: loading NVIDIA UNIX x86_64 Kernel Module  580.95.05  Tue Sep 23"


def ailing(machine, *cards, **changes):
    figures = ",".join(map(str, (SOUND | changes).values()))
    return machine.nvidia(*cards or [A100], driver=NEW).set(SIM_HEALTH=figures)


def xid(number, seconds=8123.4, bus="01", rest="pid=4121, name=python, Ch 00000008"):
    return f"[{seconds:12.6f}] NVRM: Xid (PCI:0000:{bus}:00): {number}, {rest}\n"


def found(report):
    return [(finding.id, finding.severity) for finding in report.findings]


def severities(answer):
    return [(finding["id"], finding["severity"]) for finding in answer.json["findings"]]


@pytest.mark.parametrize(
    ("changes", "finding", "severity", "cure"),
    [
        ({"ecc": 2}, "gpu.hardware-fault", "error", "Reset it"),
        ({"failed": 1, "ecc": 2}, "gpu.hardware-fault", "error", "Stop using the card"),
        ({"retired": 63}, "gpu.hardware-fault", "error", "Stop using the card"),
        ({"pending": 1}, "gpu.hardware-fault", "warning", "then reset it"),
        ({"bits": 0x48, "celsius": 96}, "gpu.throttled", "warning", "Cool the card"),
        ({"celsius": 95}, "gpu.throttled", "warning", "Cool the card"),
        ({"bits": 0x88}, "gpu.throttled", "warning", "power cables"),
        ({"bits": 0x8}, "gpu.throttled", "warning", "power cables"),
        ({"lanes": 4}, "note.slow-link", "note", "4 of its 16 PCIe lanes"),
    ],
)
def test_an_ailing_card_is_named_with_what_to_do(machine, env, changes, finding, severity, cure):
    answer = ailing(machine, **changes).quick(env)
    assert severities(answer) == [(finding, severity)] and cure in answer.words
    report = machine.run("report", "--quick", "--python", env.python).out
    assert found(doctor.explain(report)) == [(finding, severity)]


@pytest.mark.parametrize("changes", [{}, {"retired": 5}, {"bits": 0x24}, {"bits": 0x9}, {"nvlinks": 0}, {"nvlinks": 8}])
def test_what_sound_cards_show_is_no_fault(machine, env, changes):
    assert ailing(machine, **changes).quick(env).json["findings"] == []


def test_a_slowdown_of_a_moment_is_no_fault(machine, env):
    assert ailing(machine, bits=0x8).set(SIM_FAULT="blip").quick(env).problems == []


@pytest.mark.parametrize(
    ("card", "up", "problems"),
    [
        (A100, 11, ["gpu.hardware-fault"]),
        (A100, 0, ["gpu.hardware-fault"]),
        (dataclasses.replace(A100, name="NVIDIA A100 80GB PCIe"), 0, []),  # it has no bridge
        (dataclasses.replace(A100, mig=2), 0, []),
    ],
)
def test_an_nvlink_is_judged_against_the_cards_twins(machine, env, card, up, problems):
    assert ailing(machine, card, card, card, nvlinks=up).quick(env).problems == problems


def test_among_several_the_bad_card_is_told_by_its_address_unless_it_is_not_ours(machine, env):
    answer = ailing(machine, A100, A100, ecc=1).quick(env)
    assert "at 0000:02:00.0" in answer.json["findings"][0]["title"] and answer.code == 1
    assert severities(machine.set(CUDA_VISIBLE_DEVICES=0).quick(env)) == [("gpu.hardware-fault", "note")]


def test_nvidia_shows_what_device_query_does(machine, env):
    words = ailing(machine).run("nvidia", "--python", env.python).words
    for row in ("Multiprocessors 16", "core 901 MHz", "Memory bus 64 bits", "Gen1 x16 now; it can do Gen4 x16"):
        assert row in words
    assert "0 uncorrected, 7 corrected" in words and "38 C, slows down at 93 C" in words


def test_the_bus_tells_the_link_where_nvml_does_not(machine, env):
    machine.nvidia(GT730, driver="470.256.02")
    link = {"current_link_width": "1", "max_link_width": "8", "current_link_speed": "2.5 GT/s PCIe"}
    for name, value in (link | {"max_link_speed": "5.0 GT/s PCIe"}).items():
        machine.file(f"/sys/bus/pci/devices/0000:01:00.0/{name}", f"{value}\n")
    answer = machine.run("nvidia", "--python", env.python)
    assert "Gen1 x1 now; it can do Gen2 x8" in answer.words and "note.slow-link" in answer.words and answer.code == 0


@pytest.mark.parametrize(
    ("log", "uptime", "wanted"),
    [
        (xid(48), 9000, ("gpu.hardware-fault", "error")),
        (xid(48) + xid(13) * 500, 9000, ("gpu.hardware-fault", "error")),
        (xid(109), 9000, ("gpu.hardware-fault", "warning")),
        (xid(48), 500000, ("note.xid", "note")),
        (f"{xid(48)}[8200.0] {LOADED}\n", 9000, ("note.xid", "note")),
        (xid(48, bus="41"), 9000, ("note.xid", "note")),  # a card that the container was not given
        (xid(79), 9000, ("note.xid", "note")),  # it answers again
        (xid(31), 9000, ("note.xid", "note")),
    ],
)
def test_the_kernels_log_counts_only_for_this_card_and_this_day(machine, env, log, uptime, wanted):
    machine.nvidia(RTX4090, driver=NEW).prints("dmesg", log).file("/proc/uptime", f"{uptime}.31 99.0\n")
    assert severities(machine.quick(env))[0] == wanted


@pytest.mark.parametrize(("number", "wanted"), [(109, "note"), (48, "warning")])
def test_a_card_that_computes_after_its_xid_is_judged_more_mildly(machine, env, number, wanted):
    machine.nvidia(RTX4090, driver=NEW, computes=True).prints("dmesg", xid(number))
    assert [severity for _finding, severity in severities(machine.check(env))] == [wanted]


@pytest.mark.parametrize(
    ("line", "finding", "code", "words"),
    [
        (xid(48), "gpu.hardware-fault", 1, "replace the card"),
        (xid(64), "gpu.hardware-fault", 1, "Stop using the card"),
        (xid(74, rest="NVLink: fatal error detected on link 6"), "gpu.hardware-fault", 1, "reseat"),
        (xid(119, rest="Timeout after 6s of waiting for RPC response from GPU0 GSP!"), "gpu.hardware-fault", 1, "GSP"),
        (xid(109, rest="errorString CTX SWITCH TIMEOUT"), "gpu.hardware-fault", 1, "Reset the card"),
        (xid(145, rest="RLW_SRC_TRACK Nonfatal XC0 i0 Link 00"), "note.xid", 0, "needs no action"),
        (xid(79, rest="GPU has fallen off the bus."), "gpu.lost", 1, "seating"),
        (xid(13, rest="Graphics SM Warp Exception: Illegal Instruction Parameter"), "note.xid", 0, "its own bug"),
        (xid(45), "note.xid", 0, "cleaned up"),
        (xid(63), "note.xid", 0, "set aside"),
        (xid(201), "note.xid", 3, "not known"),
        (f"{xid(48)}[8200.0] {LOADED}\n", "note.xid", 3, "before the driver was last loaded"),
        ("Oct  3 10:00:01 gpu7 kernel: NVRM: Xid (PCI:0000:3b:00):\n95, Uncontained", "gpu.hardware-fault", 1, "95"),
    ],
)
def test_a_pasted_xid_gets_its_meaning_and_action(line, finding, code, words):
    report = doctor.explain(line)
    assert (report.findings[0].id, report.exit_code) == (finding, code)
    assert words in " ".join(repr(report).split())


def test_one_grave_xid_is_found_in_a_long_log_of_a_programs_own():
    noise = "".join(xid(13, 100 + line / 100) for line in range(20000))
    assert doctor.explain(noise + xid(95, 400) + noise).root_cause.id == "gpu.hardware-fault"


QUERY = """==============NVSMI LOG==============
Driver Version                            : 550.54.15
GPU 00000000:07:00.0
    Product Name                          : NVIDIA A100-SXM4-80GB
    PCI
        GPU Link Info
            PCIe Generation
                Max                       : 4
                Current                   : 1
            Link Width
                Max                       : 16x
                Current                   : {lanes}x
    Clocks Event Reasons
        Idle                              : Not Active
        SW Power Cap                      : Active
        HW Slowdown                       : {hot}
            HW Thermal Slowdown           : {hot}
            HW Power Brake Slowdown       : Not Active
    ECC Errors
        Volatile
            SRAM Correctable              : 0
            SRAM Uncorrectable Parity     : 0
            DRAM Correctable              : 12
            DRAM Uncorrectable            : {ecc}
        Aggregate
            DRAM Correctable              : 30
            DRAM Uncorrectable            : 9
    Remapped Rows
        Correctable Error                 : 0
        Uncorrectable Error               : 2
        Pending                           : {pending}
        Remapping Failure Occurred        : {failed}
    Temperature
        GPU Current Temp                  : 61 C
        GPU Slowdown Temp                 : 89 C
"""
SOUND_QUERY = {"lanes": 16, "hot": "Not Active", "ecc": 0, "pending": "No", "failed": "No"}


@pytest.mark.parametrize(
    ("changes", "finding"),
    [
        ({}, None),
        ({"ecc": 3}, "gpu.hardware-fault"),
        ({"pending": "Yes"}, "gpu.hardware-fault"),
        ({"failed": "Yes"}, "gpu.hardware-fault"),
        ({"hot": "Active"}, "gpu.throttled"),
        ({"lanes": 8}, "note.slow-link"),
    ],
)
def test_a_pasted_query_is_read_as_the_card_would_be(changes, finding):
    text = QUERY.format(**SOUND_QUERY | changes)
    for pasted in (text, "".join(f"> {line}\n" for line in text.splitlines())):
        assert [one.id for one in doctor.explain(pasted).findings] == ([finding] if finding else [])


@pytest.mark.parametrize(
    "text",
    [
        "ECC Errors" + QUERY.format(**SOUND_QUERY | {"ecc": 3}).partition("ECC Errors")[2],
        "GPU 00000000:07:00.0\n Ecc Mode\n Current : Enabled\n ECC Errors\n Volatile\n Single Bit\n Total : 4\n"
        " Double Bit\n Device Memory : 1\n Total : 1\n Aggregate\n",
        '<nvidia_smi_log><gpu id="00000000:07:00.0"><product_name>Tesla T4</product_name><ecc_errors><volatile>'
        "<dram_correctable>0</dram_correctable><dram_uncorrectable>5</dram_uncorrectable></volatile><aggregate>",
        "|   0  Tesla V100-SXM2...  On   | 00000000:00:1E.0 Off |                    2 |\n",
    ],
    ids=["a section", "-d ECC", "XML", "the table"],
)
def test_uncorrected_errors_are_read_in_every_shape(text):
    assert doctor.explain(text).root_cause.id == "gpu.hardware-fault"
