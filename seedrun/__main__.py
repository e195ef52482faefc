"""The program's entry point."""

import gc

lazy from seedrun import cli


def main() -> None:
    # Imports and manifests make many objects and few cycles. Collecting as often as usual, and
    # once more on exit, would take a fifth of a short command's time.
    gc.set_threshold(200_000)
    try:
        cli.main()
    finally:
        gc.freeze()


if __name__ == "__main__":
    main()
