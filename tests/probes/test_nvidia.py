"""From the PCI slot to a driver that answers, with real pynvml on the simulated driver library."""

import dataclasses
import os

import pytest

from probes.model.nvidia import Card
from probes.nvidia import cards, chips
from tests import samples
from tests.lab.machine import GT730, GT730_FERMI, GT730_GK107, GTX1080TI, KERNEL, RTX4090, RTX5090

KEPLER, NEW = "470.256.02", "580.95.05"
SECURE_BOOT = "/sys/firmware/efi/efivars/SecureBoot-8be4df61"
OPEN_MODULE = f"NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  {NEW}  Release Build"


def on_disk(machine, kernel=KERNEL, info="license:        NVIDIA\n"):
    machine.file(f"/lib/modules/{kernel}/modules.dep", "updates/dkms/nvidia.ko.zst:\n")
    return machine.prints("modinfo", f"version:        {NEW}\n{info}")


CASES = {
    "fermi": (lambda m: m.nvidia(GT730_FERMI, driver="390.157"), "gpu.below-minimum"),
    "gk107, by id alone": (lambda m: m.nvidia(GT730_GK107, module="nouveau"), "gpu.below-minimum"),
    "no driver": (lambda m: m.nvidia(GT730), "driver.missing"),
    "no driver, in a container": (lambda m: m.nvidia(GT730).file("/.dockerenv"), "driver.missing"),
    "nouveau": (lambda m: m.nvidia(GT730, module="nouveau"), "driver.nouveau"),
    "kepler on 535": (lambda m: m.nvidia(GT730, driver="535.261.03", module=None), "driver.dropped-gpu"),
    "pascal on 595": (lambda m: m.nvidia(GTX1080TI, driver="595.45.04", module=None), "driver.dropped-gpu"),
    "blackwell on 550": (lambda m: m.nvidia(RTX5090, driver="550.144.03", module=None), "driver.too-old"),
    "not loaded": (lambda m: m.nvidia(RTX4090, driver=NEW, module=None), "driver.not-loaded"),
    "uvm": (lambda m: m.nvidia(RTX4090, driver=NEW).set(SIM_CUDA_ERROR=999), "driver.not-loaded"),
    "not rebooted": (lambda m: m.nvidia(RTX4090, driver=NEW, module="580.65.06"), "driver.version-mismatch"),
    "open module on pascal": (
        lambda m: on_disk(m.nvidia(GTX1080TI, driver=NEW, module=None), info="license:        Dual MIT/GPL\n"),
        "driver.wrong-module",
    ),
    "closed module on blackwell": (
        lambda m: on_disk(m.nvidia(RTX5090, driver=NEW, module=None)),
        "driver.wrong-module",
    ),
    "unsigned": (
        lambda m: on_disk(m.nvidia(RTX4090, driver=NEW, module=None)).file(SECURE_BOOT, "\6\0\0\0\1"),
        "driver.secure-boot",
    ),
    "secure boot off": (
        lambda m: on_disk(m.nvidia(RTX4090, driver=NEW, module=None)).file(SECURE_BOOT, "\6\0\0\0\0"),
        "driver.not-loaded",
    ),
    "xid 79": (
        lambda m: m.nvidia(RTX4090, driver=NEW, module=None).prints(
            "dmesg", "NVRM: Xid (PCI:0000:01:00): 79, pid=1, GPU has fallen off the bus."
        ),
        "gpu.lost",
    ),
    "no handle": (lambda m: m.nvidia(RTX4090, driver=NEW).set(SIM_FAULT="lost", SIM_CUDA_ERROR=100), "gpu.lost"),
    "permissions": (
        lambda m: m.nvidia(RTX4090, driver=NEW).set(SIM_NVML_ERROR=4, SIM_CUDA_ERROR=100),
        "driver.permissions",
    ),
    "stub": (lambda m: m.nvidia(RTX4090, driver=NEW).set(SIM_CUDA_ERROR=34), "driver.stub"),
    "fabric": (lambda m: m.nvidia(RTX4090, driver=NEW).set(SIM_CUDA_ERROR=802), "driver.fabric-manager"),
    "container, no libraries": (lambda m: m.nvidia(RTX4090, module=NEW).file("/.dockerenv"), "gpu.not-passed-through"),
    "container, no files": (
        lambda m: m.nvidia(RTX4090, driver=NEW, files=False).file("/.dockerenv"),
        "gpu.not-passed-through",
    ),
    "hidden": (lambda m: m.nvidia(RTX4090, driver=NEW).set(CUDA_VISIBLE_DEVICES=""), "gpu.hidden"),
    "index past the end": (lambda m: m.nvidia(RTX4090, driver=NEW).set(CUDA_VISIBLE_DEVICES=1), "gpu.hidden"),
    "empty mig": (lambda m: m.nvidia(dataclasses.replace(RTX4090, mig=0), driver=NEW), "gpu.mig-empty"),
    "healthy": (lambda m: m.nvidia(GT730, driver=KEPLER), None),
    "mig in use": (lambda m: m.nvidia(dataclasses.replace(RTX4090, mig=2), driver=NEW), None),
    "open module on ada": (
        lambda m: m.nvidia(RTX4090, driver=NEW).file("/proc/driver/nvidia/version", OPEN_MODULE),
        None,
    ),
    "an old card for the screen": (lambda m: m.nvidia(RTX4090, driver=NEW).pci(0x10DE, 0x0F02), None),
    "an old xid": (
        lambda m: m.nvidia(RTX4090, driver=NEW).prints("dmesg", "NVRM: Xid (PCI:0000:01:00): 31, pid=9"),
        None,
    ),
    "a card for a virtual machine": (lambda m: m.pci(0x10DE, 0x2684, holder="vfio-pci"), None),
    "only its sound device": (lambda m: m.pci(0x10DE, 0x0E0F, kind=0x040300), None),
}


@pytest.mark.parametrize("case", CASES)
def test_the_first_broken_link(machine, env, case):
    prepare, root = CASES[case]
    answer = prepare(machine).quick(env)
    assert (answer.roots, answer.code) == (([root], 1) if root else ([], 0))


def test_no_card_is_a_fault_only_when_one_is_wanted(machine, env):
    assert machine.quick(env).problems == []
    assert machine.quick(env, "--expect", "cuda").problems == ["gpu.missing"]
    machine.file("/proc/sys/kernel/osrelease", "5.15.1-microsoft-standard-WSL2")
    assert machine.quick(env, "--expect", "cuda").roots == ["gpu.not-passed-through"]


def test_a_module_built_for_another_kernel_gets_the_rebuild_commands(machine, env):
    answer = on_disk(machine.nvidia(RTX4090, driver=NEW, module=None), "6.5.0-1-generic").quick(env)
    assert KERNEL in answer.json["findings"][0]["title"]
    assert ["sudo", "dkms", "autoinstall", "-k", KERNEL] in answer.json["plan"]["steps"][0]["commands"]


def test_a_full_card_names_who_fills_it(machine, env):
    machine.nvidia(dataclasses.replace(RTX4090, used=24400), driver=NEW).set(SIM_PID=os.getpid())
    (finding,) = machine.quick(env).json["findings"]
    assert finding["id"] == "gpu.out-of-memory" and f"pid {os.getpid()}, 24400 MiB" in finding["evidence"][0]["text"]


def test_a_field_that_nvml_lacks_comes_from_the_pci_id(machine, env):
    answer = machine.nvidia(GT730, driver=KEPLER).set(SIM_FAULT="no-capability").run("nvidia", "--python", env.python)
    assert all(fact in answer.words for fact in ("GK208B", "3.5, meets the 3.5 floor", "2 GiB", KEPLER))


def test_without_nvml_nvidia_smi_answers(machine, env):
    machine.nvidia(GT730, driver=KEPLER, nvml=False).prints("nvidia-smi", samples.SMI_XML)
    snapshot = machine.quick(env).json["snapshot"]
    (card,) = snapshot["cards"]["value"]
    assert (snapshot["nvml"]["source"], card["memory_mib"], card["capability"]) == ("nvidia-smi", 2001, "3.5")


@pytest.mark.parametrize(
    ("setting", "shown"),
    [
        ("", ""),
        ("-1", ""),
        ("2,0", "ca"),
        ("0,2,-1,1", "ac"),
        ("0,0", ""),
        ("1gpu2", "b"),
        ("3", ""),
        (" 1, 0", "ba"),
        ("GPU-b", "b"),
        ("GPU-", ""),
        ("all", ""),
    ],
)
def test_cuda_visible_devices(setting, shown):
    order = [Card(name=name, uuid=f"GPU-{name}123") for name in "abc"]
    assert "".join(card.name for card in cards.selected(setting, order)) == shown


def test_the_fastest_card_is_number_0_unless_the_bus_order_is_asked_for():
    found = [Card(name="old", capability="3.5"), Card(name="new", capability="8.9")]
    for order, visible in (("FASTEST_FIRST", [False, True]), ("PCI_BUS_ID", [True, False])):
        env = {"CUDA_VISIBLE_DEVICES": "0", "CUDA_DEVICE_ORDER": order}
        assert [card.visible for card in cards.with_visibility(found, (), env)] == visible


@pytest.mark.parametrize(
    ("device", "capability", "branch"),
    [
        ("0f02", "2.1", 390),
        ("0f06", "2.1", 390),
        ("0fc9", "3.0", 470),
        ("1287", "3.5", 470),
        ("102d", "3.7", 470),
        ("134d", "5.0", 580),
        ("2b85", "12.0", None),
        ("2e12", "12.1", None),
    ],
)
def test_the_chip_table(device, capability, branch):
    card = chips.by_device(device)
    assert (card.capability, card.last_branch) == (capability, branch)
