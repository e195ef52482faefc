"""Keeping a run of `verify` inside its scratch folder."""


def install() -> None:
    pass
