import ast
import random

import pytest
from numpy.random import RandomState

from tests.child.hooked import hooked


def drawn(folder, seed, command="python train.py", **options):
    printed, seen = hooked(folder, command, seed, **options)
    assert not seen.faults
    return ast.literal_eval(printed.splitlines()[-1])


def assert_distinct_and_repeatable(folder, command="python train.py", **options):
    first, again, other = (drawn(folder, seed, command, **options) for seed in (0, 0, 1))
    assert first == again
    assert len({*first, *other}) == 2 * len(first)


@pytest.mark.needs("numpy")
def test_generators_without_a_seed_follow_the_run(folder, script_python):
    folder.write(
        "train.py",
        """
        import copy, random, numpy as np
        from numpy.random import PCG64, Generator, RandomState, default_rng
        values = [random.random(), np.random.rand(), random.Random().random()]
        values += [default_rng().random(), default_rng().random(), RandomState().rand()]
        values += [Generator(PCG64()).random()]
        random.seed(), np.random.seed()
        print([*values, random.random(), np.random.rand()])
        """,
    )
    assert_distinct_and_repeatable(folder)


@pytest.mark.needs("numpy")
def test_explicit_seeds_give_their_usual_numbers(folder, script_python):
    folder.write(
        "train.py",
        """
        import copy, random, numpy as np
        random.seed("text"), np.random.seed([1, 2])
        sequences = np.random.SeedSequence(4).spawn(2)
        print(random.random(), np.random.rand(), random.Random(1).random())
        print(copy.deepcopy(np.random.RandomState(2)).rand(), np.random.default_rng(3).random())
        print([np.random.default_rng(sequence).random() for sequence in sequences])
        """,
    )
    printed, seen = hooked(folder, "python train.py")
    assert printed == folder.run("python", "train.py").stdout.strip()
    assert {source.kind for source in seen.seeding.sources} == {"global", "private"}


def test_ranks_agree_on_what_replaces_a_constant(folder):
    folder.write("train.py", "import random\nprint([random.Random(n).random() for n in range(3)])")
    first, second = (
        drawn(folder, 0, override_seeds=True, env={"RANK": rank, "LOCAL_RANK": rank})
        for rank in "01"
    )
    assert first == second != drawn(folder, 0)


def test_temporary_names_stay_unpredictable(folder):
    folder.write("train.py", "import tempfile\nprint(repr(tempfile.mktemp()))")
    assert drawn(folder, 0) != drawn(folder, 0)


WORK = """
import concurrent.futures, multiprocessing, os, random, subprocess, sys, time
import numpy as np

def draw(_=None):
    time.sleep(os.urandom(1)[0] / 50_000)
    return [random.random(), np.random.rand(), np.random.default_rng().random()]

def put(queue):
    queue.put(draw())
"""


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
@pytest.mark.needs("numpy")
def test_workers_and_their_tasks(folder, method, script_python):
    main = f"""
if __name__ == "__main__":
    context = multiprocessing.get_context("{method}")
    found = [draw()]
    with context.Pool(2) as pool:
        found += [*pool.map(draw, range(6)), *pool.imap(draw, range(4)), pool.apply(draw)]
    with concurrent.futures.ProcessPoolExecutor(2, context) as executor:
        found += executor.map(draw, range(6))
    queue = context.Queue()
    for _ in range(2):
        context.Process(target=put, args=[queue]).start()
        found.append(queue.get())
    print(sum(found, []))
"""
    folder.write("train.py", WORK + main)
    assert_distinct_and_repeatable(folder)


def test_subprocesses_and_bare_forks(folder):
    folder.write(
        "child.py",
        """
        import argparse, random
        parser = argparse.ArgumentParser()
        parser.add_argument("--seed", type=int)
        random.seed(parser.parse_args().seed)
        print(random.random(), end=",")
        """,
    )
    folder.write(
        "train.py",
        """
        import os, random, subprocess, sys
        print(random.random(), end=",", flush=True)
        copied = dict(os.environ)
        for env in (None, None, copied, copied):
            subprocess.run([sys.executable, "child.py"], env=env)
        for _ in range(2):
            os.system("python child.py")
            if not os.fork():
                print(random.random(), end=",", flush=True)
                os._exit(0)
            os.wait()
        """,
    )
    assert_distinct_and_repeatable(folder)


def test_a_pools_initializer_keeps_its_seed(folder):
    folder.write(
        "train.py",
        """
        import multiprocessing, random
        def start(): random.seed(9)
        def draw(): return random.random()
        with multiprocessing.get_context("fork").Pool(1, start) as pool:
            print(pool.apply(draw) == random.Random(9).random())
        """,
    )
    assert drawn(folder, 0) is True


@pytest.mark.needs("joblib", "gymnasium")
def test_joblib_and_gymnasium(folder):
    main = """
if __name__ == "__main__":
    import gymnasium
    from joblib import Parallel, delayed
    found = [Parallel(2, backend=name)(delayed(draw)() for _ in range(40)) for name in BACKENDS]
    env = gymnasium.make("Pendulum-v1")
    played = [float(env.reset()[0][0]), float(env.action_space.sample()[0])]
    print(sum(sum(found, []), played))
"""
    folder.write("train.py", f"{WORK}\nBACKENDS = 'loky', 'multiprocessing'\n{main}")
    assert_distinct_and_repeatable(folder)


@pytest.mark.needs("torch")
def test_torch_and_its_data_loader(folder):
    folder.write(
        "train.py",
        """
        import os, random, numpy as np, torch
        first = torch.rand(1).item()
        assert first == torch.rand(1, generator=torch.Generator().manual_seed(SEED)).item()

        def draw(_):
            return [random.random(), np.random.rand(), np.random.default_rng().random()]

        loader = torch.utils.data.DataLoader(
            range(4), num_workers=2, collate_fn=draw, multiprocessing_context="fork"
        )
        torch.seed()
        print(sum([*loader, *loader], [first, torch.rand(1).item()]))
        """.replace("SEED", 'int(os.environ["SEED"])'),
    )
    assert_distinct_and_repeatable(folder)


@pytest.mark.needs("torch")
def test_deterministic_fails_loudly_and_compiled_code_still_compiles(folder):
    folder.write(
        "train.py",
        """
        import os, torch

        @torch.compile(fullgraph=True, backend="eager")
        def scaled(x):
            return x * int(os.environ.get("SCALE", "2"))

        assert scaled(torch.ones(1)).item() == 2
        try:
            torch.zeros(2).put_(torch.tensor([0, 0]), torch.ones(2))
        except RuntimeError as error:
            print("deterministic" in str(error), torch.backends.cudnn.deterministic)
        """,
    )
    printed, seen = hooked(folder, "python train.py", deterministic=True)
    assert (printed, seen.seeding.deterministic, seen.faults) == ("True True", True, {})


@pytest.mark.needs("keras", "tensorflow")
def test_keras_draws_as_if_seeded_after_the_imports(folder):
    folder.write(
        "train.py",
        """
        import keras, numpy as np, sys
        if sys.argv[1:]:
            keras.utils.set_random_seed(3)
        print([float(keras.random.normal((1,))[0]), np.random.rand()])
        """,
    )
    env = {"KERAS_BACKEND": "tensorflow", "KERAS_HOME": str(folder.root.parent / "keras")}
    by_hand = folder.run("python", "train.py", "by-hand", env=env).stdout
    assert drawn(folder, 3, env=env) == ast.literal_eval(by_hand)


@pytest.mark.needs("tensorflow", "jax")
def test_tensorflow_and_jax(folder):
    folder.write(
        "train.py",
        """
        import jax, tensorflow as tf
        values = [tf.random.uniform(()), jax.random.uniform(jax.random.key(42))]
        tf.random.set_seed(42)
        print([float(value) for value in [*values, tf.random.uniform(())]])
        """,
    )
    assert_distinct_and_repeatable(folder, override_seeds=True, deterministic=True)


@pytest.mark.needs("tensorflow")
def test_a_tensorflow_operation_with_its_own_seed_gives_its_usual_numbers(folder):
    folder.write("train.py", "import tensorflow as tf\nprint(float(tf.random.uniform((), seed=5)))")
    assert drawn(folder, 3) == float(folder.run("python", "train.py").stdout)


@pytest.mark.needs("numpy")
@pytest.mark.parametrize("method", ["spawn", "forkserver"])
def test_workers_that_import_the_script_find_what_seeding_at_its_top_would_give(
    folder, method, script_python
):
    folder.write(
        "train.py",
        f"""
        import multiprocessing, random, numpy as np
        TOP = [np.random.rand(), random.random()]
        def top(_): return TOP
        if __name__ == "__main__":
            with multiprocessing.get_context("{method}").Pool(2) as pool:
                print([TOP, *pool.map(top, range(2))])
        """,
    )
    assert drawn(folder, 3) == [[RandomState(3).rand(), random.Random(3).random()]] * 3


def test_spawned_workers_make_different_unseeded_generators_as_they_import(folder):
    folder.write(
        "train.py",
        """
        import multiprocessing, numpy as np
        rng = np.random.default_rng()
        def show(): print(rng.random(), end=",")
        if __name__ == "__main__":
            for _ in range(2):
                process = multiprocessing.get_context("spawn").Process(target=show)
                process.start(), process.join()
            show()
        """,
    )
    assert_distinct_and_repeatable(folder)


def test_threads_that_seed_at_once_lose_no_value(folder):
    folder.write(
        "train.py",
        """
        import random, sys, threading
        sys.setswitchinterval(1e-6)
        together = threading.Barrier(4)
        def work(value):
            together.wait()
            random.Random(value).random()
        threads = [threading.Thread(target=work, args=[value]) for value in range(11, 15)]
        [thread.start() for thread in threads], [thread.join() for thread in threads]
        """,
    )
    for seed in range(5):
        _, seen = hooked(folder, "python train.py", seed)
        assert [s.values for s in seen.seeding.sources if s.values] == [[11, 12, 13, 14]]
