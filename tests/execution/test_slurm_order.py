import os
from pathlib import Path

import pytest

from seedrun.errors import SeedrunError
from seedrun.execution.experiment import Experiment, Job, new_sweep
from seedrun.execution.slurm.order import Assignment, Order, tasks_of
from seedrun.model.options import RunOptions
from seedrun.project import Project

NOT_UTF8 = os.fsdecode(b"caf\xe9")


def variables_for(jobs, store):
    experiments, tasks = tasks_of(jobs, [os.urandom(16).hex() for _ in jobs])
    assignments = [Assignment.of(each, []) for each in experiments]
    return Order(store, "array", assignments, tasks, [], False).to_variables()


def experiment(root, name):
    command = ["python", NOT_UTF8, "--api-key", "a-long-secret-value"]
    options = RunOptions(streams=["init"])
    return Experiment(Project(root, root / NOT_UTF8), command, options, new_sweep([0]), name)


def test_a_task_gets_its_job_whole_and_leaves_no_trace(tmp_path):
    both = [experiment(tmp_path, name) for name in "ab"]
    jobs = [Job(both[seed % 2], seed, {"init": seed + 1}, held_seed=0) for seed in range(5000)]
    environment = variables_for(jobs, tmp_path)
    assert len(environment) > 1 and max(map(len, environment.values())) < 128 << 10
    order = Order.take_from(environment)
    job = order.job(4999, {"ON_NODE": "1"})
    assert not environment and order.store == tmp_path
    assert (job.seed, job.streams, job.held_seed) == (4999, {"init": 5000}, 0)
    for field in "name", "project", "template", "options", "sweep":
        assert getattr(job.experiment, field) == getattr(both[1], field)
    assert job.experiment.environment == {"ON_NODE": "1", "PATH": os.environ["PATH"]}
    assert job.experiment.secrets.mask("a-long-secret-value") == "***"


def test_an_order_that_cannot_be_read_names_the_remedy(tmp_path):
    environment = variables_for([Job(experiment(tmp_path, "a"), 0)], Path("store"))
    with pytest.raises(SeedrunError, match="--resume"):
        Order.take_from({name: value[:40] for name, value in environment.items()})
