"""Runs of one experiment from several calls, and which of them are pooled."""


def run(folder, seeds, *flags, **options):
    command = "--name", "a", "--seeds", seeds, *flags, "--", "python", "train.py"
    return folder.seedrun("exec", *command, **options)


def pooled(folder):
    return [run["seed"] for run in folder.runs("a")]
