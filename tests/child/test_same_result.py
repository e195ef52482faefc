"""A script that seeds itself gives the same numbers and files with and without seedrun."""

import shutil
import textwrap

import pytest

SEED = 7
HEAD = """
import argparse, concurrent.futures, multiprocessing, os, pathlib, random, sys
import numpy as np
parser = argparse.ArgumentParser()
parser.add_argument("--seed", type=int, default=42)
a = parser.parse_args()

def save(name, values):
    pathlib.Path("out").mkdir(exist_ok=True)
    pathlib.Path("out", str(name)).write_text(repr(values))
"""
METHODS = ["fork", "spawn", "forkserver"]


def outcome(folder, printed):
    files = {path.name: path.read_text() for path in (folder.root / "out").glob("*")}
    shutil.rmtree(folder.root / "out")
    return sorted(printed.splitlines()), files


def assert_same(folder, body, *launcher):
    folder.write("train.py", HEAD + textwrap.dedent(body))
    command = [*(launcher or ["python"]), "train.py"]
    plain = outcome(folder, folder.run(*command, "--seed", SEED, timeout=120).stdout)
    (run,) = folder.json("exec", "--seeds", SEED, "--", *command, timeout=120)["runs"]
    with open(f"{run['directory']}/stdout.log") as log:
        assert outcome(folder, log.read()) == plain
    assert plain[1]
    assert not [what for what in run["missing"] if what.startswith("hook")]
    return plain[1]


@pytest.mark.needs("numpy")
def test_one_process(folder, script_python):
    body = """
        import copy, pickle
        random.seed(a.seed), np.random.seed(a.seed)
        found = [random.random(), random.randrange(10**9), random.choices("abc", k=3)]
        for step in range(300):
            np.random.seed(a.seed + step), random.seed(f"{a.seed}-{step}")
            found += [np.random.rand(), random.gauss(0, 1)]
        state = np.random.get_state(), random.getstate()
        np.random.seed(0), random.seed(0)
        np.random.set_state(state[0]), random.setstate(state[1])
        import numpy.polynomial, tempfile
        tempfile.mktemp()
        rng = np.random.default_rng([a.seed, 1])
        copies = copy.deepcopy(rng), pickle.loads(pickle.dumps(np.random.RandomState(a.seed)))
        save("found", [*found, *(each.random() for each in copies), np.random.rand()])
        print(random.random(), random.Random(a.seed).sample(range(99), 3))
    """
    assert_same(folder, body)


@pytest.mark.needs("numpy")
@pytest.mark.parametrize("method", METHODS)
def test_processes_and_pools(folder, method, script_python):
    body = f"""
        np.random.seed(a.seed)
        shared = np.random.rand()

        def part(name):
            order = np.random.permutation(1000).tolist()
            save(name, order[:800] if name == "train" else order[800:])

        def task(number):
            return shared, np.random.rand(), np.random.default_rng([a.seed, number]).random()

        if __name__ == "__main__":
            context = multiprocessing.get_context("{method}")
            for name in ("train", "test"):
                process = context.Process(target=part, args=[name])
                process.start(), process.join()
            with context.Pool(1) as pool:
                print(pool.map(task, range(4)), pool.apply(task, [4]), *pool.imap(task, [5]))
            with concurrent.futures.ProcessPoolExecutor(1, context) as executor:
                print(*executor.map(task, range(3)), np.random.rand())
    """
    files = assert_same(folder, body)
    assert sorted(eval(files["train"]) + eval(files["test"])) == list(range(1000))


@pytest.mark.needs("numpy")
def test_a_bare_fork_and_a_restored_state(folder):
    body = """
        np.random.set_state(np.random.RandomState(a.seed).get_state())
        for name in "ab":
            if not os.fork():
                save(name, np.random.rand())
                os._exit(0)
            os.wait()
    """
    files = assert_same(folder, body)
    assert files["a"] == files["b"]


@pytest.mark.needs("numpy", "joblib")
def test_joblib(folder, script_python):
    body = """
        from joblib import Parallel, delayed
        np.random.seed(a.seed)

        def own(number):
            np.random.seed(a.seed + number)
            return np.random.rand()

        def given(rng):
            return rng.random()

        if __name__ == "__main__":
            rngs = map(np.random.default_rng, np.random.SeedSequence(a.seed).spawn(3))
            jobs = [*map(delayed(own), range(6)), *map(delayed(given), rngs)]
            for backend in ("loky", "multiprocessing"):
                save(backend, Parallel(2, backend=backend)(jobs))
            print(np.random.rand())
    """
    assert_same(folder, body)


@pytest.mark.needs("torch")
def test_data_loaders_and_spawned_ranks(folder):
    body = """
        import torch
        torch.manual_seed(a.seed)

        def noisy(batch):
            return [*batch, random.random(), np.random.rand(), torch.rand(1).item()]

        def rank(number):
            parts = torch.utils.data.random_split(range(20), [16, 4])
            save(f"rank{number}", [list(part) for part in parts])

        if __name__ == "__main__":
            loader = torch.utils.data.DataLoader(
                range(8), 2, True, num_workers=2, collate_fn=noisy, multiprocessing_context="fork"
            )
            print([*loader, *loader], torch.nn.Linear(2, 1).weight.tolist())
            torch.multiprocessing.spawn(rank, nprocs=2)
    """
    files = assert_same(folder, body)
    assert files["rank0"] == files["rank1"]


@pytest.mark.needs("torch")
def test_torchrun_with_two_ranks(folder):
    body = """
        import torch, torch.distributed as dist
        dist.init_process_group("gloo")
        rank = dist.get_rank()
        torch.manual_seed(a.seed + rank), np.random.seed(a.seed), random.seed(a.seed - rank)
        total = torch.nn.Linear(3, 1).weight.detach()
        dist.all_reduce(total)
        order = torch.utils.data.DistributedSampler(range(10), seed=a.seed)
        save(rank, [total.tolist(), list(order), np.random.rand(), random.random()])
        dist.destroy_process_group()
    """
    launcher = "torchrun", "--standalone", "--local-addr", "127.0.0.1", "--nproc-per-node", "2"
    assert len(set(assert_same(folder, body, *launcher).values())) == 2
