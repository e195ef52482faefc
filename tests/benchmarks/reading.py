"""What it costs to read results."""

import json
import random
import shutil
from pathlib import Path

from tests.benchmarks.harness import once, row

ATARI = Path(__file__).resolve().parents[3] / "shared/data/atari100k.csv"
TRAIN = """
import random, sys
seed = 0
print("test_acc:", random.random())
print("loss:", random.random())
"""
RLIABLE = """
import sys
import numpy as np, pandas as pd
from rliable import library, metrics

scores = {
    name: rows.pivot(index="seed", columns="task", values="score").to_numpy()
    for name, rows in pd.read_csv(sys.argv[1]).groupby("name")
}
kinds = "iqm", "mean", "median", "optimality_gap"
functions = [getattr(metrics, f"aggregate_{kind}") for kind in kinds]
library.get_interval_estimates(scores, lambda x: np.array([f(x) for f in functions]), reps=10_000)
"""
COMMANDS = (
    *("list", "show a", "report", "report -o report.html", "report -o figure.pdf", "diff a b"),
    *("power a b", "lottery a b", "audit || [ $? = 1 ]", "verify a", "export a b -o bundle.json"),
    *("report bundle.json", "merge .seedrun --store merged", "init", "clean a"),
)


def filled_store(bench, runs):
    """Two experiments: one real run of each, copied with other seeds and values."""
    project = bench.project({"train.py": TRAIN})
    values = random.Random(0)
    for name in "ab":
        command = "--seeds", "0", "--of", f"0-{runs // 2 - 1}", "python", "train.py", name
        (run,) = project.json("exec", "--name", name, *command)["runs"]
        first = Path(run["directory"])
        for seed in range(1, runs // 2):
            run_id = f"{first.name.partition('-')[0]}-seed{seed}-{seed:08x}"
            metrics = {metric: values.random() for metric in run["metrics"]}
            copy = run | {"id": run_id, "seed": seed, "metrics": metrics}
            project.write(first.with_name(run_id) / "manifest.json", json.dumps(copy, indent=2))
    return project


def many_runs(bench):
    guild = bench.peer("guild") / "guild"
    project = filled_store(bench, 1000)
    once(project, f"{guild} run -y train.py seed=0")
    (first,) = Path(project.env["GUILD_HOME"], "runs").iterdir()
    for number in range(999):
        shutil.copytree(first, first.with_name(f"{number:032x}"), symlinks=True)
    compare = f"{guild} compare --csv -"
    assert len(project.run("bash", "-c", compare).stdout.splitlines()) > 1000
    ours, theirs = bench.race(project, "seedrun report", compare)
    row("`report` on 1,000 runs", ours, "`guild compare`", theirs, 0.5)
    audit = "seedrun audit || [ $? = 1 ]"
    larger, audited = bench.race(filled_store(bench, 10_000), "seedrun report", audit, repeats=3)
    row("`report` on 10,000 runs", larger, "on 1,000", ours, 10)
    row("`audit` on 10,000 runs", audited, "`report`", larger, 1)


def every_command(bench):
    small, large = filled_store(bench, 10), filled_store(bench, 1000)
    before = "rm -rf merged seedrun.toml"
    for command in ("--help", *COMMANDS):
        few, many = (
            bench.race(project, f"seedrun {command}", before=before, repeats=3)[0]
            for project in (small, large)
        )
        row(f"`{command.partition(' ||')[0]}`, 1,000 runs", many, "10 runs", few)


def many_tasks(bench):
    if not ATARI.exists():
        print(f"| Atari 100k | skipped: {ATARI.name} is absent | | |")
        return
    project = bench.project({"with_rliable.py": RLIABLE})
    rliable = f"{bench.peer('rliable')}/python with_rliable.py {ATARI}"
    ours, theirs = bench.race(project, f"seedrun report {ATARI}", rliable, repeats=3)
    row("The whole Atari 100k report", ours, "rliable, four aggregates", theirs, 0.1)


CASES = many_runs, many_tasks, every_command
