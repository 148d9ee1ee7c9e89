"""Serve a small chat model on a CPU, on loopback: `python tools/serve_model.py FOLDER`.

FOLDER is a model that `optimum-cli export openvino` wrote, and its name is the model's. This speaks
just enough of OpenAI's chat API for craftworld. It needs openvino-genai and transformers.
"""

import argparse
import contextlib
import itertools
import json
import multiprocessing
import queue
import random
import sys
import threading
from concurrent.futures import Future
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

# Importing OpenVINO otherwise reports the import to its makers.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]

import numpy as np  # noqa: E402
import openvino  # noqa: E402
import openvino_genai as genai  # noqa: E402
from llvmlite.binding import get_host_cpu_features  # noqa: E402
from transformers import AutoTokenizer  # noqa: E402

CONTEXT = 8192
LONGEST_REPLY = 1024  # unless the call says
KNOWN = {"model", "messages", "max_tokens", "temperature", "top_p", "chat_template_kwargs"}
TOP_K = 50  # as transformers samples by default


def work(flags: argparse.Namespace, jobs: Any, results: Any) -> None:
    """On one core, write a batch of replies side by side, for as long as the server lives."""
    scheduler = genai.SchedulerConfig()
    scheduler.cache_size, scheduler.max_num_batched_tokens = flags.cache, 2048
    scheduler.enable_prefix_caching = True
    # OpenVINO would otherwise round the attention cache to 8 bits.
    options = {"INFERENCE_NUM_THREADS": 1, "ENABLE_CPU_PINNING": False, "KV_CACHE_PRECISION": "f16"}
    has = get_host_cpu_features()
    if has.get("avx2") and not (has.get("avx512vnni") or has.get("avxvnni")):
        options["LP_TRANSFORMS_MODE"] = False  # multiply as floats: sums of 8 bits overflow here
    pipeline = genai.ContinuousBatchingPipeline(flags.folder, scheduler, "CPU", options)
    endings = {
        genai.GenerationFinishReason.STOP: "stop",
        genai.GenerationFinishReason.LENGTH: "length",
    }
    running: dict[int, Any] = {}
    while (server := multiprocessing.parent_process()) and server.is_alive():
        with contextlib.suppress(queue.Empty):
            while len(running) < flags.batch:
                number, prompt, sampling = jobs.get(block=not running, timeout=1)
                tokens = openvino.Tensor(np.array([prompt], np.int64))
                running[number] = pipeline.add_request(
                    number, tokens, genai.GenerationConfig(**sampling)
                )
        if running:
            pipeline.step()
        for number, handle in list(running.items()):
            if handle.get_status() != genai.GenerationStatus.RUNNING:
                (reply,) = running.pop(number).read_all()
                results.put((number, reply.generated_ids, endings.get(reply.finish_reason)))


class Server(ThreadingHTTPServer):
    """Has a process for each core, as threads that share one model wait on each other."""

    request_queue_size = 128

    def __init__(self, flags: argparse.Namespace) -> None:
        super().__init__(("127.0.0.1", flags.port), Handler)
        self.name = flags.folder.resolve().name
        self.tokenizer = AutoTokenizer.from_pretrained(flags.folder, local_files_only=True)
        self.lock, self.numbers = threading.Lock(), itertools.count()
        self.waiting: dict[int, Future[Any]] = {}
        processes = multiprocessing.get_context("spawn")
        self.jobs, self.results = processes.Queue(), processes.Queue()
        for _ in range(flags.cores):
            arguments = flags, self.jobs, self.results
            processes.Process(target=work, args=arguments, daemon=True).start()
        threading.Thread(target=self._deliver, daemon=True).start()

    def _deliver(self) -> None:
        while True:
            number, *result = self.results.get()
            self.waiting.pop(number).set_result(result)

    def complete(self, call: dict[str, Any]) -> tuple[int, dict[str, Any]]:
        """Return the status and the body of the answer to `call`."""
        if unknown := call.keys() - KNOWN:
            return 400, {"error": {"message": f"this server takes no {min(unknown)}"}}
        with self.lock:
            prompt = self.tokenizer.apply_chat_template(
                call["messages"],
                add_generation_prompt=True,
                return_dict=False,
                **call.get("chat_template_kwargs", {}),
            )
        most = call.get("max_tokens", LONGEST_REPLY)
        if len(prompt) + most > CONTEXT:
            return 400, {"error": {"message": f"the maximum context length is {CONTEXT} tokens"}}
        sampling = {"max_new_tokens": most, "stop_token_ids": {self.tokenizer.eos_token_id}}
        if temperature := call.get("temperature", 1):
            sampling |= {"do_sample": True, "rng_seed": random.getrandbits(31), "top_k": TOP_K}
            sampling |= {"temperature": float(temperature), "top_p": float(call.get("top_p", 1))}
        number = next(self.numbers)
        result = self.waiting[number] = Future()
        self.jobs.put((number, prompt, sampling))
        written, ending = result.result()
        if ending is None:
            return 503, {"error": {"message": "the reply was dropped: raise --cache"}}
        with self.lock:
            text = self.tokenizer.decode(written, skip_special_tokens=True)
        message = {"role": "assistant", "content": text}
        return 200, {
            "object": "chat.completion",
            "model": self.name,
            "choices": [{"index": 0, "message": message, "finish_reason": ending}],
            "usage": {
                "prompt_tokens": len(prompt),
                "completion_tokens": len(written),
                "total_tokens": len(prompt) + len(written),
            },
        }


class Handler(BaseHTTPRequestHandler):
    """Answers any POST as a chat completion."""

    server: Server

    def do_POST(self) -> None:
        """Read one call, and wait for its reply."""
        call = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status, answer = self.server.complete(call)
        body = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: Any) -> None:
        """Log nothing."""


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--port", type=int, default=8000)
    parser.add_argument("--cores", type=int, default=1)
    parser.add_argument("--batch", type=int, default=24, help="replies at once on each core")
    parser.add_argument("--cache", type=int, default=4, help="GB of attention cache for each core")
    with Server(parser.parse_args()) as server:
        print(f"Serving {server.name} at http://127.0.0.1:{server.server_port}/v1", flush=True)
        server.serve_forever()
