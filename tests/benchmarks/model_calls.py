"""What recording one call of a hosted model costs, and reading 100,000 of them back.

Run with `python tests/benchmarks/model_calls.py`. It calls the hook's watchers directly, since a
client's own time per call varies by more than they take.
"""

import json
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

import msgspec

from seedrun.child._seedrun import run
from seedrun.child._seedrun.libraries import hosted
from seedrun.child._seedrun.patching import watched
from seedrun.execution.receipts import read

try:
    import httpx2 as httpx
except ImportError:
    import httpx

answered = watched(lambda **_: None, before=hosted._answered)


def process(client, *, data, cast_to, response):
    pass


def feed(receive, response, stream):
    start = time.thread_time()
    for event in stream:
        receive(None, data=event, cast_to=None, response=response)
    return time.thread_time() - start


def microseconds(calls, prompt_bytes, events):
    def data(last):
        part = {"delta" if events > 1 else "message": {"content": "word " * (200 // events or 1)}}
        return {"model": "m-1", "choices": [{"index": 0, "finish_reason": last and "stop", **part}]}

    stream = [data(number == events - 1) for number in range(events)]
    received, spent = hosted._recording(process), 0
    for number in range(calls):
        body = {"model": "m", "messages": [{"content": f"{number:{prompt_bytes}}"}]}
        url = "http://127.0.0.1/v1/chat/completions"
        response = httpx.Response(200, request=httpx.Request("POST", url, content=json.dumps(body)))
        options = SimpleNamespace(json_data=body, extra_json=None)
        start = time.thread_time()
        answered(response=response, options=options, stream=events > 1)
        spent += time.thread_time() - start
        spent += feed(received, response, stream) - feed(process, response, stream)
    return f"{spent / calls * 1e6:.0f} µs"


with tempfile.TemporaryDirectory() as folder:
    run.active, run.receipts = True, f"{folder}/receipts"
    print("a call with a 2 kB prompt:", microseconds(100_000, 2_000, 1))
    start = time.process_time()
    models = read(Path(run.receipts)).models
    print(f"reading {models[0].calls} calls: {time.process_time() - start:.2f} s")
    print("in the manifest:", len(msgspec.json.format(msgspec.json.encode(models))), "bytes")
    print("a call with a 400 kB prompt:", microseconds(500, 400_000, 1))
    for events in (200, 2_000):
        print(f"a stream of {events} events:", microseconds(500, 2_000, events))
