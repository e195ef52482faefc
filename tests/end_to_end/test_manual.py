"""Every command that the manual shows is run, in a project that has what the pages speak of."""

import shutil

import pytest

from tests.manual import DOCS, PAGES, name_of, shown_commands
from tests.project import Project

TRAIN = """
import argparse, json, os, pathlib, random
parser = argparse.ArgumentParser()
for flag in "--seed", "--lr", "--wd", "--model", "--out":
    parser.add_argument(flag)
parser.add_argument("--mixup", action="store_true")
arguments = parser.parse_args()
streams = sorted(value for name, value in os.environ.items() if name.startswith("SEEDRUN_SEED"))
luck = random.Random(str(streams)).random() / 100
for step in range(3):
    print(f"step {step} val_acc: {0.8 + luck + step / 100}")
print(f"test_acc: {0.9 + luck + 0.02 * arguments.mixup}")
print(f"val_loss: {3.2 + luck}")
print(f"we got {round(900 + 1000 * luck)} right")
logs = pathlib.Path(arguments.out or f"lightning_logs/version_{arguments.seed}")
logs.mkdir(parents=True, exist_ok=True)
(logs / "results.json").write_text(json.dumps({"f1": 0.8 + luck}))
(logs / "answers.jsonl").write_text(f'{{"score": {luck}}}\\n{{"score": 1}}\\n')
(logs / "metrics.csv").write_text(f"step,f1\\n1,{0.8 + luck}\\n")
"""
PLAIN = "logistic", "mlp", "main", "branch", "fast", "search-1"
# These have tests of their own, on the real examples.
ELSEWHERE = {DOCS / "quick-start.md", DOCS / "walkthrough.md", *DOCS.glob("examples/*/*.md")}


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("manual").resolve())
    project.git("init", "-q")
    project.write(".gitignore", "lightning_logs/\n")
    rows = [(name, seed, seed % 7 / 10) for name in ("SAC", "TD3") for seed in range(10)]
    project.write("results.csv", "name,seed,acc\n" + "".join(f"{n},{s},{v}\n" for n, s, v in rows))
    lines = "".join(f"{name},0.1,{seed},Hopper,1,{value}\n" for name, seed, value in rows)
    project.write("runs.csv", f"algo,lr,run,env,t,reward\n{lines}")
    project.write("eval.py", TRAIN)
    for revision in "first = 1", "second = 2":
        project.write("train.py", TRAIN + revision)
        project.commit()
        project.seedrun("exec", "--", "python", "train.py")
    project.seedrun("exec", "--", "python", "train.py", "--mixup")
    for name in PLAIN:
        project.seedrun("exec", "--seeds", "0-2", "--name", name, "--", "python", "train.py")
    for name, *flags in ["base"], ["mixup", "--mixup"]:
        project.seedrun("exec", "--seeds", "0-9", "--name", name, "python", "train.py", *flags)
    project.seedrun("export", "train", "-o", "baseline.json")
    project.seedrun("merge", "baseline.json", "--store", "artifacts/job")
    return project.root


@pytest.mark.needs("matplotlib")
@pytest.mark.parametrize(
    "page", [page for page in PAGES if shown_commands(page) and page not in ELSEWHERE], ids=name_of
)
def test_the_commands_of_a_page_run(page, prepared, folder):
    shutil.copytree(prepared, folder.root, dirs_exist_ok=True)
    folder.env["SLURM_ARRAY_TASK_ID"] = "3"
    for line in shown_commands(page):
        # test_slurm.py submits to a real cluster.
        folder.shell(line.replace("--on slurm", "--on slurm --dry-run"))
