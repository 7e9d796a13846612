import multiprocessing
import os
import random
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest

from clinic.agent.actions import Call
from clinic.agent.plan import Plan, Task
from clinic.agent.runner import InlineExecutor
from clinic.agent.tools import ToolResult
from tests.agent.support import NUMBER, ROWS, TEXT, add, lines_of, params, registry

ADSL = {"dataset": "adsl"}


def statuses(plan):
    return {task.id: str(task.status) for task in plan.tasks}


def chain():
    return Plan(
        [
            Task("save", "save", {"path": "log", "text": "$rows.dataset"}, ["twice"]),
            Task("twice", "double", {"n": "$rows.n_rows"}),
            Task("rows", "describe", ADSL),
        ]
    )


def test_results_flow_along_references_and_each_end_is_reported_in_the_callers_thread():
    ended = []
    plan = chain().run(registry(), on_task=lambda t: ended.append((t.id, threading.get_ident())))
    assert ended == [(name, threading.get_ident()) for name in ("rows", "twice", "save")]
    assert plan["twice"].result.data["n"] == 508 and lines_of("log")[0].endswith(" adsl")
    assert (plan.summary(), plan.verdict) == ("3 of 3 done", "pass")


def test_a_failure_skips_what_follows_unless_it_is_optional():
    plan = Plan(
        [
            Task("bad", "broken"),
            Task("child", "describe", ADSL, ["bad"]),
            Task("grandchild", "describe", ADSL, ["child"]),
            Task("extra", "broken", optional=True),
            Task("goes_on", "describe", ADSL, ["extra"]),
            Task("needs_it", "double", {"n": "$extra.n"}),
        ]
    ).run(registry())
    assert [task.id for task in plan.tasks if task.status == "done"] == ["goes_on"]
    assert (plan.summary(), plan.verdict) == ("1 of 6 done, 2 failed, 3 skipped", "fail")
    assert "needs bad" in plan["child"].result.error


def test_an_empty_or_partly_run_plan_is_no_pass():
    assert Plan([]).run(registry()).verdict == chain().verdict == "incomplete"


def test_any_graph_runs_in_order_and_reruns_only_what_failed_or_was_blocked():
    rand = random.Random(7)
    for _ in range(40):
        ran, reg, failing = [], registry(), set(rand.sample(range(12), 2))

        def work(n, ran=ran, failing=failing):
            ran.append(n)
            return ToolResult.fail("no") if n in failing else {}

        add(reg, work, params(n=NUMBER))
        needs = {n: rand.sample(range(n), min(n, rand.randrange(3))) for n in range(12)}
        blocked = set()
        for n in needs:
            blocked |= {n} if (failing | blocked) & set(needs[n]) else set()
        tasks = [Task(f"t{n}", "work", {"n": n}, [f"t{m}" for m in needs[n]]) for n in needs]
        plan = Plan(rand.sample(tasks, 12)).run(reg)
        assert sorted(ran) == sorted(set(needs) - blocked)
        assert all(ran.index(m) < ran.index(n) for n in ran for m in needs[n])
        again = sorted(failing | blocked)
        ran.clear(), failing.clear()
        assert plan.rerun_failed(reg).summary() == "12 of 12 done"
        assert sorted(ran) == again


def test_recovery_is_retry_then_fallback():
    reg, tries = registry(), []
    add(reg, lambda: tries.append(1) or ToolResult.fail("busy", "transient"), name="flaky")
    (task,) = Plan([Task("a", "flaky", fallback=Call("describe", ADSL))]).run(reg).tasks
    assert (len(tries), task.status, task.fell_back) == (3, "done", True)
    assert task.result.data["n_rows"] == 254


def test_a_reference_is_checked_again_when_its_value_is_known():
    reg = registry()
    add(reg, lambda: {"name": "dm", "path": "log"}, name="loose")
    plan = Plan(
        [
            Task("a", "loose"),
            Task("absent", "double", {"n": "$a.n"}),
            Task("invalid", "describe", {"dataset": "$a.name"}),
            Task("first", "save", {"path": "log", "text": "a"}),
            Task("second", "save", {"path": "$a.path", "text": "b"}),
        ]
    ).run(reg, InlineExecutor())
    assert (plan.summary(), len(lines_of("log"))) == ("2 of 5 done, 3 failed", 1)


def test_waiting_is_not_final_and_blocks_only_what_follows():
    query = Task("query", "query", {"path": "log", "text": "x"})
    tasks = [query, Task("after", "describe", ADSL, "query"), Task("apart", "double", {"n": 1})]
    Plan(tasks).run(registry(), save="plan.json")
    plan = Plan.load("plan.json").run(registry()).rerun_failed(registry())
    assert statuses(plan) == {"query": "waiting", "after": "pending", "apart": "done"}
    assert (plan.verdict, lines_of("log")) == ("incomplete", [])
    plan.approve("NAME")
    assert (plan.run(registry()).verdict, len(lines_of("log"))) == ("pass", 1)


def test_changed_data_has_the_reads_done_again(monkeypatch):
    plan = chain().run(registry(version=lambda: "v1"))
    monkeypatch.setitem(ROWS, "adsl", 1)
    assert plan.run(registry(version=lambda: "v1"))["twice"].result.data["n"] == 508
    assert plan.run(registry(version=lambda: "v2"))["twice"].result.data["n"] == 2
    assert len(lines_of("log")) == 1


def test_plans_share_the_registrys_cache():
    reg = registry(version=lambda: "v1")
    chain().run(reg), chain().run(reg)
    assert (reg.cache.hits, reg.cache.misses, reg.cache.size) == (2, 2, 2)


def test_independent_tasks_run_at_the_same_time():
    reg, meeting = registry(), threading.Barrier(3)
    add(reg, lambda: {"place": meeting.wait(20)}, name="meet")
    assert Plan([Task(name, "meet") for name in "abc"]).run(reg).verdict == "pass"


def test_a_time_out_frees_the_worker_and_does_not_count_the_queue():
    reg, release = registry(), threading.Event()
    add(reg, lambda: release.wait(), name="hang")
    plan = Plan([Task("hung", "hang", timeout=0.4), Task("queued", "double", {"n": 1})])
    with ThreadPoolExecutor(1) as pool:
        plan.run(reg, pool, timeout=0.3)
    release.set()
    assert (plan["hung"].result.kind, plan["queued"].status) == ("timeout", "done")


def test_ctrl_c_saves_what_ended_and_begins_nothing_more():
    reg, release, ran = registry(), threading.Event(), []
    add(
        reg,
        lambda text: ran.append(text) or {"ok": text == "a" or release.wait()},
        params(text=TEXT),
        "t",
    )
    plan = Plan([Task(name, "t", {"text": name}) for name in "abcd"])

    def interrupt(task):
        raise KeyboardInterrupt

    with ThreadPoolExecutor(1) as pool:
        with pytest.raises(KeyboardInterrupt):
            plan.run(reg, pool, on_task=interrupt, save="plan.json")
        release.set()
    assert ran in (["a"], ["a", "b"])
    plan = Plan.load("plan.json")
    assert plan.summary() == "1 of 4 done, 3 pending"
    assert plan.run(reg).verdict == "pass" and ran.count("a") == 1


def test_a_cancelled_plan_leaves_the_rest_pending():
    ended = []
    plan = chain().run(registry(), on_task=ended.append, cancelled=lambda: bool(ended))
    assert plan.summary() == "1 of 3 done, 2 pending"


def die():
    os._exit(1)


def test_spawned_processes_run_tasks_and_their_mishaps_are_failures():
    reg = registry()
    add(reg, die)
    add(reg, lambda: {"n": 1}, name="local")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        plan = chain().run(reg, pool, timeout=60)
        unpicklable = Plan([Task("a", "local")]).run(reg, pool)
        dead = Plan([Task("a", "die")]).run(reg, pool)
        later = Plan([Task("a", "describe", ADSL)]).run(reg, pool)
    assert plan.verdict == "pass" and plan["twice"].result.data["pid"] != os.getpid()
    assert "top level of a module" in unpicklable["a"].result.hint
    assert dead.summary() == later.summary() == "0 of 1 done, 1 failed"
    assert later.rerun_failed(reg).verdict == "pass"


def test_dask_runs_a_plan():
    distributed = pytest.importorskip("distributed", reason="Dask is not installed")
    options = {"n_workers": 1, "processes": False, "protocol": "tcp://", "host": "127.0.0.1"}
    options |= {"dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        plan = Plan([*chain().tasks, Task("bad", "broken")]).run(registry(), client.get_executor())
    assert plan.summary() == "3 of 4 done, 1 failed"
    assert plan["twice"].result.data["n"] == 508
