"""Stories of how results came about. The honest ones pass, and the others are named."""

import os
import shutil

import pytest

from tests.plans import EXPERIMENTS, TRAIN, crash_marker, ledger, said, warnings, write_plan
from tests.project import levels

NOISY = "import os\nprint('test_acc:', os.urandom(4)[0] + int(os.urandom(4).hex(), 16) / 2**32)"


@pytest.fixture
def project(project):
    project.write("train.py", TRAIN)
    project.commit()
    return project


def run(project, seeds="0-4", *flags, name="base", args=(), **options):
    command = "python", "train.py", *args
    project.seedrun("exec", "--name", name, "--seeds", seeds, *flags, "--", *command, **options)


def edit(project):
    project.write("train.py", (project.root / "train.py").read_text() + "\nedited = True\n")


def passes(project, *sources):
    found = project.json("audit", *sources)
    assert found["passed"] and not warnings(found)
    return found


def misses(project, *codes, sources=()):
    found = project.json("audit", *sources, code=1)
    assert warnings(found) == set(codes)
    return found


def plan_and_report(project, *top):
    write_plan(project, *top)
    project.seedrun("run")
    project.seedrun("report")


class TestHonest:
    def test_one_call(self, project):
        run(project)
        project.seedrun("report")
        checks = {check["id"]: check for check in passes(project)["checks"]}
        assert checks["verified"]["status"] == "info"
        assert "no data seen" in checks["recorded"]["evidence"][0]

    def test_a_loop_of_one_seed_each(self, project):
        for seed in range(5):
            run(project, seed)
            if seed == 0:
                project.seedrun("report", code=3)
        project.seedrun("report")
        passes(project)

    def test_a_matrix_that_is_watched(self, project):
        run(project, "0-2", "--of", "0-4")
        project.seedrun("report", "--allow-missing")
        run(project, "3-4", "--of", "0-4")
        passes(project)

    def test_plan_jobs_on_two_machines(self, project):
        write_plan(project)
        project.seedrun("run", "--seeds", "0-2")
        project.seedrun("report", "--allow-missing")
        project.seedrun("run", "--seeds", "3-4", "--store", "../other")
        project.seedrun("merge", "../other")
        passes(project)

    def test_a_resume_after_a_crash(self, project):
        write_plan(project)
        crash_marker(project, 3).touch()
        project.seedrun("run", code=1)
        project.seedrun("report", "--allow-missing")
        misses(project, "missing-seeds")
        crash_marker(project, 3).unlink()
        project.seedrun("run", "--resume")
        passes(project)

    def test_revisions_before_a_plan(self, project):
        for seeds in ("0-7", "0-4", "5-9"):
            run(project, seeds)
            project.seedrun("report")
            passes(project)
            edit(project)
        plan_and_report(project)
        passes(project)

    def test_running_the_same_again(self, project):
        plan_and_report(project)
        project.seedrun("run")
        run(project, "2")
        passes(project)

    def test_a_plan_for_what_exec_ran(self, project):
        run(project, name="first")
        project.seedrun("report")
        plan_and_report(project)
        passes(project)

    def test_the_pilot_again_after_the_plan(self, project):
        run(project)
        plan_and_report(project, 'seeds = "5-9"')
        run(project)
        assert project.json("report")["comparisons"][0]["method"] == "paired-t"
        passes(project)

    def test_twins_that_nobody_had_looked_at(self, project):
        run(project)
        run(project, "5-9", name="twin")
        project.seedrun("report", "base")
        passes(project)

    def test_a_variable_makes_another_experiment(self, project):
        project.write("train.py", f"{TRAIN}os.environ.get('RATE')\n")
        run(project, env={"RATE": "1"})
        project.seedrun("report")
        run(project, "5-9", name="faster", env={"RATE": "2"})
        passes(project)

    def test_comments_and_another_experiment_in_the_plan(self, project):
        plan_and_report(project)
        top = "# Why.\nmetric='test_acc'\nseeds = [4, 3, 2, 1, 0]\ntimeout = '1h'"
        write_plan(project, top, **EXPERIMENTS, ablation="python train.py 0.05")
        project.seedrun("run", "--resume")
        passes(project)

    def test_a_change_before_any_result(self, project):
        write_plan(project, 'seeds = "0-99"\nmetric = "val_acc"')
        crash_marker(project, 0).touch()
        project.seedrun("run", "--fail-fast", code=1)
        crash_marker(project, 0).unlink()
        plan_and_report(project)
        passes(project)

    def test_a_mistyped_metric_is_corrected(self, project):
        write_plan(project, 'metric = "test_ac"')
        assert "did you mean 'test_acc'" in project.seedrun("run").stderr
        write_plan(project)
        assert levels(passes(project))["plan-corrected"] == "note"

    @pytest.mark.parametrize("report", [[], ["--metric", "val_acc"]])
    def test_a_revision_with_the_test_set_unopened(self, project, report):
        write_plan(project)
        project.seedrun("run")
        if report:
            project.seedrun("report", *report)
        edit(project)
        project.seedrun("run")
        passes(project)

    def test_a_search_on_other_seeds_or_of_another_script(self, project):
        project.write("other.py", TRAIN)
        for seed, script in (("9", "train.py"), ("0", "other.py")):
            project.seedrun(
                "exec", "--seeds", seed, "--grid", "b=1,2", "--", "python", script, "{b}"
            )
        run(project, args=["2"])
        passes(project)


class TestPicked:
    def test_seeds_added_after_a_report(self, project):
        run(project)
        project.seedrun("report")
        run(project, "5-6", "--of", "0-6")
        assert "seeds 5-6" in said(misses(project, "seeds-added"), "seeds-added")
        assert warnings(project.json("report")) == {"seeds-added"}
        assert warnings(project.json("show", "base")) == {"seeds-added"}
        assert "MISS  No seed was dropped" in project.seedrun("audit", code=1).stdout
        project.seedrun("export", "-o", "base.json")
        misses(project, "seeds-added", sources=["base.json"])

        write_plan(project, 'seeds = "10-14"')
        project.seedrun("run", "--resume")
        passes(project)
        assert list(project.json("report")["summaries"][0]["values"]) == [*map(str, range(10, 15))]

    def test_seeds_added_outside_a_plan(self, project):
        write_plan(project)
        project.seedrun("run")
        run(project, "5")
        misses(project, "seeds-added")

    def test_a_retry_beside_the_plan(self, project):
        plan_and_report(project)
        run(project, "0", name="scratch", args=["1"])
        passes(project)
        run(project, "5-9", name="lucky")
        assert misses(project, "retried")["experiments"] == ["base", "new", "lucky"]

    def test_a_plan_cut_short_owes_no_more_seeds(self, project):
        write_plan(project, 'seeds = "0-99"')
        project.seedrun("run", "--seeds", "0-1")
        write_plan(project, 'seeds = "0-4"')
        project.seedrun("run", "--resume")
        assert warnings(project.json("report")) == {"plan-changed"}

    def test_a_plan_that_extends_a_pilot(self, project):
        run(project, "0-2")
        project.seedrun("report")
        write_plan(project)
        assert "already used seeds 0-2" in project.seedrun("run", "--resume").stderr
        misses(project, "plan-changed")

    @pytest.mark.parametrize("is_hidden", [False, True])
    def test_another_name_with_other_seeds(self, project, is_hidden):
        run(project)
        project.seedrun("report")
        if is_hidden:
            shutil.rmtree(project.root / ".seedrun/runs/base")
        run(project, "5-9", name="lucky")
        assert "as base" in said(misses(project, "retried", sources=["lucky"]), "retried")

    @pytest.mark.parametrize(
        ("seeds", "name", "more"),
        [("0-4", "again", []), ("0-4", "base", []), ("3", "base", ["repeat-differs"])],
    )
    def test_the_same_seeds_until_the_noise_is_kind(self, project, seeds, name, more):
        project.write("train.py", NOISY)
        run(project)
        project.seedrun("report")
        run(project, seeds, name=name)
        misses(project, "retried", *more)

    def test_a_run_deleted_and_made_again(self, project):
        run(project)
        project.seedrun("report")
        shutil.rmtree(project.runs("base")[0]["directory"])
        misses(project, "seeds-dropped", "missing-seeds")
        run(project, "0")
        misses(project, "retried")

    def test_a_revision_without_its_worst_seed(self, project):
        project.write("train.py", "import os\nprint('acc:', 0.9 - int(os.environ['SEED']) / 64)")
        run(project, "0-5")
        project.seedrun("report")
        edit(project)
        run(project, "0-4")
        assert "leave out seed 5" in said(misses(project, "seeds-dropped"), "seeds-dropped")

    def test_a_revision_with_holes_in_its_seeds(self, project):
        run(project, "0-5")
        project.seedrun("report")
        edit(project)
        run(project, "0,1,3-5")
        misses(project, "seeds-dropped")

    def test_each_change_to_a_plan_is_named(self, project):
        write_plan(project)
        project.seedrun("run")
        for top, change in {
            'metric = "val_acc"': "metric test_acc → val_acc",
            'metric = "test_acc"\nmargin = 0.2': "margin none → 0.2",
            'metric = "test_acc"\nbaseline = "new"': "baseline base → new",
            'metric = "test_acc"\nminimize = "test_acc"': "direction higher → lower",
            'metric = "test_acc"\nseeds = "0-9"': "seeds 0-4 → 0-9",
        }.items():
            write_plan(project, top)
            assert change in said(project.json("report", "base"), "plan-changed")
        project.seedrun("run", "--resume")
        misses(project, "plan-changed")
        write_plan(project)
        misses(project, "plan-changed")

    def test_a_seed_struck_from_the_plan_still_counts(self, project):
        plan_and_report(project, 'seeds = "0-5"')
        write_plan(project, 'seeds = "0-4"')
        project.seedrun("run")
        misses(project, "plan-changed", "seeds-dropped")
        assert project.json("report")["summaries"][0]["n"] == 6

    def test_a_candidate_struck_from_the_plan(self, project):
        plan_and_report(project)
        write_plan(project, base=EXPERIMENTS["base"])
        assert "new removed" in said(misses(project, "plan-changed"), "plan-changed")

    @pytest.mark.parametrize("names", [("base", "new"), ("one", "two")])
    def test_running_again_does_not_wash_out_a_change(self, project, names):
        plan_and_report(project)
        write_plan(
            project, 'metric = "val_acc"', **dict(zip(names, EXPERIMENTS.values(), strict=True))
        )
        project.seedrun("run")
        (project.root / "seedrun.toml").unlink()
        misses(project, "plan-changed", sources=names)

    def test_a_revision_after_the_test_set_was_opened(self, project):
        write_plan(project)
        project.seedrun("run")
        project.seedrun("report", "--metric", "val_acc")
        project.seedrun("report")
        edit(project)
        project.seedrun("run")
        misses(project, "test-reused")

        write_plan(project, 'seeds = "5-9"\nmetric = "test_acc"')
        assert "plan-changed" in warnings(project.json("report"))
        project.seedrun("run", "base")
        misses(project, "missing-seeds")
        project.seedrun("run", "--resume")
        assert levels(passes(project))["earlier-plan"] == "note"
        assert "plan-changed" in warnings(project.json("report", "base@1"))

    def test_final_runs_on_the_seeds_of_the_search(self, project):
        grid = "--seeds", "0", "--grid", "b=1e-1,2e-1"
        project.seedrun("exec", *grid, "--", "python", "train.py", "--bonus", "{b}")
        run(project, name="unrelated", args=["--other", "3"])
        passes(project)
        run(project, args=["--bonus", "0.2"])
        misses(project, "search-seeds-reused")


class TestRecord:
    def test_too_few_seeds(self, project):
        run(project, "0-2")
        misses(project, "few-seeds")

    def test_a_seed_without_effect(self, project):
        project.write("train.py", "print('acc: 0.5')")
        run(project)
        misses(project, "seed-no-effect")

    def test_inputs_that_were_not_seen(self, project):
        project.seedrun("exec", "--", "python", "-I", "train.py")
        misses(project, "not-recorded", "not-checked")

    def test_a_table_has_no_procedure(self, project):
        project.write("r.csv", "seed,acc\n0,0.1\n1,0.2\n")
        assert "table" in project.seedrun("audit", "r.csv", code=2).stderr

    def test_repeated_reports_add_one_entry(self, project):
        run(project)
        for flags in ([], ["base"], ["--metric", "val_acc"]):
            project.seedrun("report", *flags)
        (entry,) = ledger(project)
        entry.write_text("{")
        misses(project, "damaged-ledger")

    def test_a_store_that_cannot_be_written_still_reports(self, project):
        run(project)
        # Unlike a mode, this stops root too.
        os.symlink(os.devnull, project.root / ".seedrun/ledger")
        assert project.json("report")["summaries"]
        passes(project)
