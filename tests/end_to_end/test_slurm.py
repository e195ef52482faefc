"""`--on slurm`, against a real cluster."""

import json
import os
import re
import shlex
import signal
import textwrap

import pytest

from tests.cluster import MAX_ARRAY_SIZE, NODES, Cluster, why_unavailable
from tests.project import BIN, Project, levels, wait_for
from tests.scripts import script

SLURM = "exec", "--on", "slurm"
HELD = *SLURM, "--sbatch=--hold"
TRAIN = "--", "python", "train.py"
# Waits until it is told to go on. On SIGTERM it exits at once, as after a quick checkpoint.
WAITING = """
signal.signal(signal.SIGTERM, lambda *_: os._exit(0))
if not os.path.exists("go"): os.symlink(str(os.getpid()), f"pid{seed}")
while not os.path.exists("go"): time.sleep(0.05)
"""


@pytest.fixture(scope="module")
def running_cluster():
    if reason := why_unavailable():
        pytest.skip(reason)
    cluster = Cluster()
    try:
        cluster.start()
        yield cluster
    finally:
        cluster.stop()


@pytest.fixture
def cluster(running_cluster, folder):
    folder.env |= running_cluster.variables
    yield running_cluster
    running_cluster.clear()


def statuses(project, name="train"):
    return [run["status"] for run in project.runs(name)]


def job_of(project, name="train"):
    return project.runs(name)[-1]["slurm"]["job"].partition("_")[0]


def started(project, seed=0):
    """The process of a WAITING script."""
    link = project.root / f"pid{seed}"
    wait_for(link.is_symlink)
    return int(os.readlink(link))


def finish(project, cluster, name="train"):
    cluster.call("scontrol", "release", job_of(project, name))
    wait_for(lambda: not cluster.queued())


def test_a_followed_sweep_ends_as_a_local_one_would(project, cluster):
    seeds = [7, 4294967295, 1002, 0, 3]
    assert len(seeds) > MAX_ARRAY_SIZE
    project.write("train.py", script("assert seed != 3 or os.path.exists('mended')"))
    arguments = "--seeds", ",".join(map(str, seeds)), "--sbatch", "-c 2 --comment 'a b'", *TRAIN
    done = project.seedrun(*SLURM, *arguments, code=1)
    assert "[seed 7] score: 1.875" in done.stdout
    runs = project.runs("train")
    assert {run["seed"]: run["metrics"].get("score") for run in runs} == {
        seed: None if seed == 3 else 1 + seed / 8 for seed in seeds
    }
    assert {run["slurm"]["node"] for run in runs} == set(NODES)
    assert all(run["environment"]["cpu"] and run["environment"]["packages"] for run in runs)
    assert {run["environment"]["threads"]["OMP_NUM_THREADS"] for run in runs} == {
        int(project.env.get("OMP_NUM_THREADS", 2))
    }
    project.write("mended", "")
    project.seedrun(*SLURM, "--resume", *arguments)
    assert [run["seed"] for run in project.runs("train")][len(seeds) :] == [3]
    assert project.json("report")["summaries"][0]["n"] == len(seeds)


def test_the_throttle_holds_across_arrays(folder, cluster):
    folder.write("run.sh", "mkdir lock && sleep 0.2 && rmdir lock && echo score: 1.$SEED")
    folder.seedrun(*SLURM, "-j1", "--seeds", f"0-{MAX_ARRAY_SIZE}", "--", "sh", "run.sh")


def test_secrets_and_odd_text_reach_the_task_and_secrets_stay_out_of_the_store(tmp_path, cluster):
    project = Project(tmp_path / 'it\'s 100%a "odd" $HOME')
    secret, variable, odd = "hunter2-Xq81", "wb-0a1b2c3d4e5f", "$(touch x); %j 'é\" \udcff"
    project.env |= cluster.variables | {"WANDB_API_KEY": variable}
    check = f"assert sys.argv[2:] == {[secret, variable, odd]!a}; print(*sys.argv[2:4])"
    project.write(
        "train.py", script("exec(os.environ['CHECK'])\nassert 'ORDER' not in ''.join(os.environ)")
    )
    project.env["SBATCH_EXPORT"] = "NONE"
    command = *TRAIN, "--password", secret, variable, odd
    project.seedrun(*SLURM, "--name=a", "--seeds=0", *command, env={"CHECK": check})
    project.write("train.py", script("print(*sys.argv[2:4], sys.executable, os.environ['LR'])"))
    options = "--name=b", "--seeds=0", "--sbatch=--export=NONE", "--env=LR"
    done = project.seedrun(*SLURM, *options, *command, env={"LR": "0.5"})
    assert f"*** *** {BIN}/python 0.5" in done.stdout
    stored = b"".join(p.read_bytes() for p in project.root.glob(".seedrun/**/*") if p.is_file())
    assert not re.search(f"{secret}|{variable}".encode(), stored)


def test_detached_runs_are_pending_and_are_not_submitted_twice(folder, cluster):
    folder.write("train.py", script())
    folder.seedrun(*HELD, "--detach", "--seeds", "0-2", *TRAIN)
    filters = {"SQUEUE_PARTITION": "urgent", "SQUEUE_FORMAT": "%i"}
    assert folder.json("list", env=filters)["experiments"][0]["statuses"] == {"pending": 3}
    assert "JobHeld" in folder.seedrun("show", "train").stdout
    cluster.call("scancel", f"{job_of(folder)}_1")
    assert statuses(folder) == ["pending", "interrupted", "pending"]
    folder.seedrun(*HELD, "--detach", "--resume", *TRAIN)
    assert [run["seed"] for run in folder.runs("train")] == [0, 1, 2, 1]
    cluster.clear()
    # Slurm may list the job as gone a moment before seedrun has completed the manifest.
    wait_for(lambda: statuses(folder) != ["running"])
    assert statuses(folder) == ["interrupted"] * 4


def test_a_job_that_slurm_does_not_list_has_ended_only_on_its_own_cluster(folder, cluster):
    folder.seedrun(*HELD, "--detach", "--seeds", "0", "--", "true")
    (path,) = folder.root.glob(".seedrun/slurm/*.json")
    forgotten = json.loads(path.read_text()) | {"job": "999999"}
    path.write_text(json.dumps(forgotten | {"cluster": "another"}))
    assert statuses(folder, "true") == ["pending"]
    path.write_text(json.dumps(forgotten))
    assert statuses(folder, "true") == ["interrupted"]


def test_slurm_is_asked_once_and_its_silence_loses_nothing(folder, cluster):
    folder.write("train.py", script(WAITING))
    spy = folder.write("bin/squeue", '#!/bin/sh\necho >>asked\nPATH=${PATH#*:} exec squeue "$@"')
    spy.chmod(0o755)
    spying = {"PATH": f"{spy.parent}:{folder.env['PATH']}"}
    folder.seedrun(*SLURM, "-j1", "--detach", "--seeds", "0-1", *TRAIN)
    folder.seedrun(*HELD, "--detach", "--name", "other", *TRAIN)
    started(folder)
    folder.seedrun("list", env=spying)
    with cluster.controller_frozen():
        assert statuses(folder) == ["running", "pending"]
    cluster.clear()
    for _ in range(2):
        folder.seedrun("list", env=spying)
    assert (folder.root / "asked").read_text() == "\n" * 2


def test_ctrl_c_cancels_running_and_waiting_tasks(folder, cluster):
    folder.write("train.py", script(WAITING))
    process = folder.start(*SLURM, "-j1", "--seeds", "0-1", *TRAIN)
    started(folder)
    os.killpg(process.pid, signal.SIGINT)
    process.communicate(timeout=60)
    assert process.returncode == 130
    assert statuses(folder) == ["interrupted", "interrupted"]
    wait_for(lambda: not cluster.queued())


def test_a_preempted_task_is_a_new_attempt(folder, cluster):
    folder.write("train.py", script(WAITING))
    process = folder.start(*SLURM, "--seeds", "0", "--sbatch=--requeue -w n1", *TRAIN)
    started(folder)
    urgent = "-p", "urgent", "-w", "n1", "-c2", "-o", os.devnull
    cluster.call("sbatch", *urgent, "--wrap=true")
    wait_for(lambda: statuses(folder) == ["interrupted"])
    assert folder.json("list")["experiments"][0]["statuses"] == {"pending": 1}
    folder.seedrun(*SLURM, "--resume", *TRAIN)
    folder.write("go", "")
    restart(cluster, job_of(folder))
    process.communicate(timeout=90)
    assert process.returncode == 0
    first, second = folder.runs("train")
    assert (first["status"], second["status"]) == ("interrupted", "finished")
    assert "pre-empted" in first["failure"]
    assert second["slurm"]["restarts"] == 1


def restart(cluster, job):
    """A requeued job would wait for two minutes."""
    wait_for(lambda: cluster.call("squeue", "-h", "-j", job, "-o", "%T").strip() == "PENDING")
    # A node refuses a job that starts again within the second in which it was killed.
    cluster.call("scontrol", "update", f"JobId={job}", "StartTime=now+2")


def test_a_time_limit_is_a_timeout(folder, cluster):
    folder.write("train.py", script(WAITING))
    folder.seedrun(*SLURM, "--detach", "--seeds", "0", "--sbatch=--time=5", *TRAIN)
    started(folder)
    # Slurm looks at time limits every 30 s.
    cluster.call("scontrol", "update", f"JobId={job_of(folder)}", "EndTime=now+1")
    wait_for(lambda: not cluster.queued())
    assert statuses(folder) == ["timeout"]


@pytest.mark.parametrize("requeue", [True, False])
def test_a_dead_node_loses_its_attempt(folder, cluster, requeue):
    folder.write("train.py", script(WAITING))
    option = "--sbatch=--requeue" if requeue else "--sbatch=--no-requeue"
    folder.seedrun(*SLURM, "--detach", "--seeds", "0", option, *TRAIN)
    pid = started(folder)
    with cluster.node_dead(folder.runs("train")[0]["slurm"]["node"], pid):
        wait_for(lambda: statuses(folder) == ["lost"])
        folder.write("go", "")
        folder.seedrun(*SLURM, "--detach", "--resume", *TRAIN)
        if requeue:
            restart(cluster, job_of(folder))
        wait_for(lambda: not cluster.queued())
    assert statuses(folder) == ["lost", "finished"]


@pytest.mark.parametrize("edited", ["train.py", "model.py", "data.csv", "../library/extra.py"])
def test_an_edit_while_every_task_is_queued_matters_only_for_data(folder, cluster, edited):
    folder.write("train.py", script("import model, extra; open('data.csv').read()"))
    for name in ("model.py", "data.csv", "../library/extra.py"):
        folder.write(name, "")
    folder.env["PYTHONPATH"] = str(folder.root.parent / "library")
    folder.seedrun(*HELD, "--detach", "-j1", "--seeds", "0-1", *TRAIN)
    with open(folder.root / edited, "a") as file:
        file.write("1 / 0\n")
    finish(folder, cluster)
    first, second = folder.runs("train")
    if edited.endswith(".py"):
        assert (first["status"], second["status"]) == ("finished", "finished")
        assert levels(folder.json("report"))["stale"] == "note"
        return
    assert all(os.path.basename(edited) in run["failure"] for run in (first, second))
    assert second["failure"].startswith("not started")
    folder.seedrun("report", "train", "--allow-missing", code=3)


def test_a_file_added_to_a_listed_folder_keeps_a_queued_task_from_starting(folder, cluster):
    folder.write("train.py", script("import glob; [*map(open, glob.glob('data/*.csv'))]"))
    folder.write("data/a.csv", "")
    folder.seedrun("exec", "--seeds", "0", *TRAIN)
    folder.seedrun(*HELD, "--detach", "--seeds", "1", *TRAIN)
    folder.write("data/b.csv", "")
    finish(folder, cluster)
    assert "not started, because the listing of data/*.csv" in folder.runs("train")[1]["failure"]


def test_tracked_files_decide_for_other_programs(project, cluster):
    project.write("run.sh", ". ./settings.sh; echo score: $SEED")
    project.write("settings.sh", "a=1")
    project.commit()
    process = project.start(*HELD, "--name", "train", "--seeds", "0-1", "--", "sh", "run.sh")
    next(line for line in process.stderr if b"submitted" in line)
    project.write("settings.sh", "a=2")
    cluster.call("scontrol", "release", f"{job_of(project)}_0")
    assert b"settings.sh changed" in process.communicate(timeout=60)[1]
    assert process.returncode == 3
    assert statuses(project) == ["interrupted", "interrupted"]


def test_an_edit_midway_is_refused_and_undoing_it_lets_the_sweep_resume(project, cluster):
    edit = "if not os.path.exists('once'): os.system('touch once; echo >> data.csv')"
    project.write("train.py", script(f"open('data.csv').read()\n{edit}"))
    project.write("data.csv", "")
    arguments = "-j1", "--seeds", "0-1", *TRAIN
    assert "data.csv changed" in project.seedrun(*SLURM, *arguments, code=3).stderr
    project.write("data.csv", "")
    project.seedrun(*SLURM, "--resume", *arguments)
    assert statuses(project) == ["failed", "interrupted", "finished", "finished"]


def test_edits_to_other_files_stop_nothing_and_a_pending_run_knows_its_revision(project, cluster):
    project.write("train.py", script("import model"))
    project.write("model.py", "width = 1")
    project.write("plot.py", "")
    project.seedrun("exec", "--seeds", "0", *TRAIN)
    project.write("model.py", "width = 22")
    project.seedrun(*HELD, "--detach", "--seeds", "0", *TRAIN)
    project.seedrun(*HELD, "--detach", "--resume", *TRAIN)
    assert statuses(project) == ["pending"]
    project.write("plot.py", "edited = True")
    project.write("model.py", "width = 22")
    project.commit()
    finish(project, cluster)
    assert statuses(project) == ["finished"]


def test_a_file_added_to_the_data_is_a_change_unless_a_sibling_wrote_it(folder, cluster):
    cache = """
    pathlib.Path("data/cache").touch()
    if seed == 1: pathlib.Path("go").touch()
    """
    folder.write("train.py", script(textwrap.dedent(cache) + WAITING))
    folder.write("data/raw.csv", "1")
    folder.seedrun(*HELD, "--detach", "--data", "data", "--seeds", "0-1", *TRAIN)
    job = job_of(folder)
    cluster.call("scontrol", "release", f"{job}_0")
    started(folder)
    cluster.call("scontrol", "release", f"{job}_1")
    wait_for(lambda: not cluster.queued())
    assert statuses(folder) == ["finished", "finished"]

    folder.write("labels/a.csv", "1")
    folder.seedrun(*HELD, "--detach", "--data", "labels", "--seeds", "0-1", "--", "true")
    folder.write("labels/b.csv", "2")
    finish(folder, cluster, "true")
    assert all("labels/ changed" in run["failure"] for run in folder.runs("true"))


def test_a_package_upgraded_while_the_task_is_queued(folder, cluster):
    folder.run("python", "-m", "venv", "--without-pip", "venv")
    (site,) = (folder.root / "venv/lib").glob("*/site-packages")
    folder.write(site / "tiny.py", "")
    record = folder.write(site / "tiny-1.0.dist-info/RECORD", "tiny.py,,\n")
    folder.write("train.py", script("import tiny"))
    folder.seedrun(*HELD, "--detach", "--seeds", "0", "--", "venv/bin/python", "train.py")
    record.parent.rename(site / "tiny-2.0.dist-info")
    finish(folder, cluster)
    assert "tiny (1.0 → 2.0)" in folder.runs("train")[0]["failure"]


def test_a_plan_runs_look_by_look(folder, cluster):
    folder.write("train.py", script("print('acc:', (100 + seed) * int(sys.argv[1]))"))
    plan = """
    looks = [3, 6]
    metric = "acc"
    baseline = "low"
    on = "slurm"
    sbatch = ["--time=10"]
    experiments.low.command = "python train.py 1"
    experiments.high.command = "python train.py 2"
    """
    folder.write("seedrun.toml", plan)
    folder.seedrun("run")
    runs = folder.runs("low") + folder.runs("high")
    assert all(run["slurm"]["node"] and run["status"] == "finished" for run in runs)


def test_fail_fast_starts_no_further_task(folder, cluster):
    folder.seedrun(*SLURM, "-j1", "--fail-fast", "--seeds", "0-2", "--", "false", code=1)
    assert statuses(folder, "false") == ["failed", "interrupted", "interrupted"]


def test_a_task_in_which_seedrun_cannot_start_says_why(folder, cluster):
    broken = "--sbatch=--export=ALL,PYTHONHOME=/nowhere"
    done = folder.seedrun(*SLURM, broken, "--seeds", "0", "--", "true", code=1)
    assert "did not start on the node" in done.stderr


def test_a_users_own_array_joins_one_revision(folder, cluster):
    folder.write("train.py", script("os.environ.get('SLURM_JOB_ID')"))
    call = "seedrun exec --seeds $SLURM_ARRAY_TASK_ID --of 0-2 -- python train.py"
    folder.run("sbatch", "--array=0-2", f"--wrap={call}")
    wait_for(lambda: not cluster.queued())
    shown = folder.json("show", "train")
    assert (shown["revision"], len(shown["runs"])) == (1, 3)
    assert "error" not in levels(shown).values()


def test_a_cancelled_job_of_the_users_own_does_not_count_as_finished(folder, cluster):
    folder.write("train.py", script(WAITING))
    folder.run("sbatch", "--wrap=seedrun exec --seeds 0 -- python train.py")
    started(folder)
    cluster.clear()
    assert statuses(folder) == ["interrupted"]


def test_a_search_is_one_array_of_several_experiments(folder, cluster):
    folder.write("train.py", "import sys; print('val_acc:', sys.argv[1])")
    found = folder.json(*SLURM, "--seeds", "0", "--grid", "x=0.2,0.7", *TRAIN, "{x}")
    assert found["final"][-1] == "0.7"


def test_variance_hands_each_task_its_own_streams(folder, cluster):
    folder.write("train.py", "import os; print('acc:', int(os.environ['SEEDRUN_SEED_INIT']) % 997)")
    arguments = "variance", "--seeds", "0-1", "--streams", "init"
    local = folder.json(*arguments, "--store", "local", *TRAIN)
    on_slurm = folder.json(*arguments, "--on", "slurm", *TRAIN)
    assert on_slurm["sources"] == local["sources"]


def test_a_refusing_sbatch_leaves_nothing_behind(folder, cluster):
    done = folder.seedrun(*SLURM, "--sbatch", "-p nowhere", "--", "true", code=2)
    assert "invalid partition" in done.stderr.lower()
    folder.write("job.sh", "#!/bin/sh\n")
    folder.seedrun(*SLURM, "--sbatch", "job.sh", "--", "true", code=2)
    assert (folder.json("list")["experiments"], cluster.queued()) == ([], [])


def test_a_refused_later_array_leaves_the_first_in_the_queue(folder, cluster):
    limit = 'mkdir once 2>/dev/null || { echo "job limit" >&2; exit 1; }'
    site = folder.write("bin/sbatch", f'#!/bin/sh\n{limit}\nPATH=${{PATH#*:}} exec sbatch "$@"')
    site.chmod(0o755)
    limited = {"PATH": f"{site.parent}:{folder.env['PATH']}"}
    arguments = "--detach", "--seeds", f"0-{MAX_ARRAY_SIZE}", "--", "true"
    assert "job limit" in folder.seedrun(*HELD, *arguments, env=limited, code=1).stderr
    assert len(cluster.queued()) == MAX_ARRAY_SIZE
    folder.seedrun(*HELD, "--resume", *arguments)
    assert statuses(folder, "true") == ["pending"] * (MAX_ARRAY_SIZE + 1)


@pytest.fixture
def no_slurm(folder):
    folder.env["PATH"] = str(BIN)
    folder.write("train.py", script())
    return folder


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--on slurm", "sbatch was not found"),
        ("--on slrum", "did you mean 'slurm'"),
        ("--detach", "needs --on slurm"),
        ("--on slurm --gpus 0", "--sbatch=--gpus=1"),
        ("--on slurm -j 0", "-j takes"),
        ("--on slurm --sbatch=-a0-3", "Leave --array out"),
        ("--on slurm --sbatch='-p gpu --output x'", "Leave --output out"),
        ("--on slurm --sbatch=\\'", "cannot be split"),
    ],
)
def test_wrong_usage(no_slurm, options, message):
    assert message in no_slurm.seedrun("exec", *shlex.split(options), *TRAIN, code=2).stderr


def test_a_dry_run_shows_the_sbatch_command(no_slurm):
    options = "--dry-run", "-j2", "--sbatch", "--comment 'a b' --export=ALL,HF_TOKEN=abcdef123456"
    words = shlex.split(no_slurm.seedrun(*SLURM, *options, *TRAIN).stdout.splitlines()[-1])
    assert words[0] == "sbatch"
    assert {"a b", "--array=0-4%2", "--export=ALL,HF_TOKEN=***"} <= set(words)
    assert not (no_slurm.root / ".seedrun").exists()
