"""The system, the CPU and the PCI bus."""
