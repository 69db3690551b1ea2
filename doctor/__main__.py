"""The entry point."""

import gc


def start() -> None:
    # Most of a quick check is imports, whose objects all live on: collecting among them, or at exit, is waste.
    gc.set_threshold(1_000_000)
    from doctor.cli import main

    try:
        main()
    finally:
        gc.freeze()


if __name__ == "__main__":
    start()
