"""A real language model behind Ollama, on loopback, for tests marked `local_model`.

Import the fixtures into a test module. They need `ollama` on the PATH, and download 270 MB.
"""

import os
import shutil
import socket
import subprocess
import time

import pytest

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CONTEXTS = {"smol": 4096, "cramped": 256}
LONGEST_START = 120
CHAT_TEMPLATE = (
    "{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n{{ end }}"
    "<|im_start|>assistant\n"
)


@pytest.fixture(scope="session")
def ollama(tmp_path_factory):
    """Serve the model under each name of CONTEXTS, and give the server's URL."""
    from huggingface_hub import snapshot_download

    assert shutil.which("ollama"), "install Ollama, and put it on the PATH"
    home, parts = tmp_path_factory.mktemp("ollama"), ["*.json", "model.safetensors"]
    weights = snapshot_download(MODEL, allow_patterns=parts, ignore_patterns=["*/*"])
    shutil.copytree(weights, home / "weights")  # it follows no link out of the folder
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    own = {"HOME": str(home), "OLLAMA_HOST": f"127.0.0.1:{port}", "OLLAMA_NO_CLOUD": "1"}
    settings = {"env": os.environ | own, "cwd": home}
    log = home / "server.log"
    with log.open("w") as output:
        server = subprocess.Popen(["ollama", "serve"], stdout=output, stderr=output, **settings)
    try:
        deadline = time.monotonic() + LONGEST_START
        while not _listens(port):
            assert server.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.2)
        for (name, context), source in zip(CONTEXTS.items(), ("./weights", "smol"), strict=True):
            lines = f"FROM {source}", f'TEMPLATE """{CHAT_TEMPLATE}"""', "PARAMETER stop <|im_end|>"
            lines += f"PARAMETER num_ctx {context}", "PARAMETER num_thread 1"
            (home / "Modelfile").write_text("\n".join(lines))
            subprocess.run(["ollama", "create", name], check=True, capture_output=True, **settings)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        server.terminate()
        server.wait()


@pytest.fixture
def local_model(ollama):
    """The name of the team that the model plays."""
    return f"llm:openai/smol@{ollama}"


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
