"""What it costs to run seeds."""

import os
from datetime import datetime
from pathlib import Path

from tests.benchmarks.harness import Timing, once, row

SCRIPTS = Path(__file__).with_name("scripts")
FRESH = "rm -rf .seedrun multirun"
HYDRA = "import hydra\n@hydra.main(version_base=None)\ndef main(cfg): pass\nmain()"
PLAN = """
seeds = "0-24"
[experiments.a]
command = "{python} noop.py"
[experiments.b]
command = "{python} noop.py b"
"""


def loop(seeds, command):
    return f"for s in $(seq 0 {seeds - 1}); do SEED=$s {command}; done"


def sweeps(bench):
    python, hydra = bench.peer("bare") / "python", bench.peer("hydra") / "python"
    files = {"noop.py": "", "with_hydra.py": HYDRA, "seedrun.toml": PLAN.format(python=python)}
    project = bench.project(files)
    for seeds, target in ((5, 0.5), (50, 0.25)):
        ours, theirs, bare = bench.race(
            project,
            f"seedrun exec --seeds 0-{seeds - 1} -- {python} noop.py",
            f"{hydra} with_hydra.py -m '+seed=range({seeds})'",
            loop(seeds, f"{python} noop.py"),
            before=FRESH,
        )
        row(f"`exec`, {seeds} no-op seeds", ours, "Hydra multirun", theirs, target)
        row(f"`exec`, {seeds} no-op seeds", ours, "shell loop", bare)
    commands = "seedrun run", f"seedrun exec --seeds 0-49 -- {python} noop.py"
    planned, plain = bench.race(project, *commands, before=FRESH)
    row("`run`, 50 no-op runs", planned, "`exec`", plain)


def start_up(bench):
    python = bench.peer("bare") / "python"
    usual = "import argparse, random\nargparse.ArgumentParser().parse_args()"
    for name, text in (("an empty script", ""), ("a script with argparse and random", usual)):
        project = bench.project({"train.py": text})
        (run,) = project.json("exec", "--dry-run", "--seeds", "0", "--", python, "train.py")["runs"]
        Path(run["variables"]["SEEDRUN_DIR"]).mkdir(parents=True)
        hook = " ".join(f"{variable}='{value}'" for variable, value in run["variables"].items())
        command = f"{python} train.py"
        # Many short turns, since the difference is smaller than the machine's drift.
        timings = bench.race(project, loop(5, f"{hook} {command}"), loop(5, command), repeats=75)
        hooked, plain = (Timing(each.seconds / 5, each.megabytes) for each in timings)
        row(f"Start of {name}, with the hook", hooked, "without", plain)


HOT_LOOPS = {
    "np.random.seed": "for n in range(300_000): np.random.seed(n); np.random.rand()",
    "random.seed": "for n in range(300_000): random.seed(n); random.random()",
    "os.path.exists of missing files": "for n in range(1_000_000): os.path.exists(f'no{n}')",
    "print": "for n in range(5_000_000): print('line', n)",
}


def hot_loops(bench):
    for name, body in HOT_LOOPS.items():
        project = bench.project({"train.py": f"import os, random, numpy as np\n{body}"})
        commands = "seedrun exec -q --seeds 0 -- python train.py", "python train.py | cat"
        ours, plain = bench.race(project, *commands, before=FRESH)
        row(f"A loop of `{name}`, with seedrun's own start", ours, "without", plain, 2)


def large_repository(bench):
    files = {f"src/{n // 100}/{n}.py": f"x = {n}" for n in range(50_000)}
    project = bench.project(files | {"noop.py": "", ".gitignore": "venv"})
    project.run("python", "-m", "venv", "--without-pip", "venv")
    (site,) = project.root.glob("venv/lib/*/site-packages")
    for number in range(300):
        project.write(site / f"package{number}-1.0.dist-info/METADATA", "")
    project.git("status")
    many, one, bare, status = bench.race(
        project,
        *(f"seedrun exec --seeds 0-{last} -- venv/bin/python noop.py" for last in (20, 0)),
        loop(20, "venv/bin/python noop.py"),
        "git status",
        before=FRESH,
    )
    overhead = Timing((many.seconds - one.seconds - bare.seconds) / 20, many.megabytes)
    work = "A seed's overhead among 50,000 files and 300 packages"
    row(work, overhead, "`git status`", status, 1.5 + 0.015 / status.seconds)


def checksums(bench):
    dvc = bench.peer("dvc") / "dvc"
    project = bench.project()
    with open(project.root / "large", "wb") as file:
        file.writelines(os.urandom(1 << 20) for _ in range(1024))
    for number in range(50_000):
        project.write(f"small/{number // 500}/{number}.bin", os.urandom(1000))
    project.write(".git/info/exclude", "/large\n/small\n")
    homes = '"$DVC_SITE_CACHE_DIR"/*'
    fresh = (
        f"rm -rf .seedrun .dvc *.dvc {homes}; {dvc} init -q; {dvc} config core.check_update false"
    )
    for work, path, target in (("a 1 GiB file", "large", 0.5), ("50,000 files", "small", 0.1)):
        ours = f"seedrun exec --seeds 0 --data {path} -- true"
        timings = bench.race(project, ours, f"{dvc} add -q {path}", before=fresh, repeats=3)
        row(f"First checksum of {work}", timings[0], "`dvc add`", timings[1], target)
    once(project, ours)
    again, status = bench.race(project, ours, f"{dvc} status -q")
    row("The 50,000 files, unchanged", again, "`dvc status`", status, 0.25)


def output(bench):
    project = bench.project()
    lines = {
        "prose": "the model is being trained on the next shard of the corpus and all is well\n",
        "log lines": "2027-01-02 18:25:24,{n:03} INFO [loader] read shard {n} of the corpus\n",
        "metrics": "step {n} | loss: 0.{n:04} | lr: 3e-4 | val acc: 0.9{n:03}\n",
    }
    (start,) = bench.race(project, "seedrun exec --seeds 0 -- true", before=FRESH)
    for name, line in lines.items():
        block = "".join(line.format(n=n) for n in range(1000)).encode()
        with open(bench.scratch / "printed", "wb") as file:
            file.writelines([block] * (200_000_000 // len(block)))
        project.env["PRINTED"] = file.name
        cat = "sh -c 'cat $PRINTED'"
        commands = f"seedrun exec --seeds 0 -- {cat}", f"{cat} | tee copy"
        ours, tee = bench.race(project, *commands, before=f"{FRESH} copy", repeats=9)
        ours.seconds -= start.seconds
        target = None if name == "metrics" else 2
        row(f"Relay and read 200 MB of {name}, start-up aside", ours, "`tee`", tee, target)


def parallel(bench):
    for script in sorted(SCRIPTS.glob("*.py")):
        project = bench.project({"train.py": script.read_bytes()})
        sweep = "seedrun exec --seeds 0-19 {} -- python train.py"
        gnu = "seq 0 19 | OMP_NUM_THREADS=1 parallel -j2 SEED={} python train.py --seed {}"
        shell, two, warm, warm_two, gnu_two = bench.race(
            project,
            loop(20, "python train.py --seed $s"),
            *(sweep.format(flags) for flags in ("-j2", "--warm", "--warm -j2")),
            gnu,
            before=FRESH,
            repeats=1,
        )
        work = f"20 seeds of {script.name}"
        row(f"{work}, `-j 2`", two, "shell loop", shell, 1 / 1.7)
        row(f"{work}, `--warm`", warm, "shell loop", shell, 1 / 3.5)
        row(f"{work}, `--warm -j 2`", warm_two, "`parallel -j2`", gnu_two, 1 / 3)


def long_sweep(bench):
    project = bench.project()
    whole = once(project, "seedrun exec --seeds 0-9999 -- true")
    starts = [datetime.fromisoformat(run["started"]).timestamp() for run in project.runs("true")]
    first, last = (Timing(starts[n + 999] - starts[n], whole.megabytes) for n in (0, 9000))
    row("The last 1,000 seeds of 10,000", last, "the first 1,000", first)


CASES = sweeps, start_up, hot_loops, large_repository, checksums, output, parallel, long_sweep
