"""Converts a BERT-family sentence model to 8-bit ONNX: `python convert.py SOURCE TARGET`.

SOURCE is a folder or a hub name. TARGET appears whole or not at all, and a failure's cause goes to stdout.
This file imports nothing of the site's, because it runs as a script.
"""

import json
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper
from safetensors import safe_open

SETTINGS = ("sentence_bert_config.json", "config_sentence_transformers.json", "1_Pooling/config.json")
TOKENIZERS = ("sentencepiece.bpe.model", "tokenizer.json")  # in order of preference
CONTRIB = "com.microsoft"

# Layer weights use seven bits, because sums of eight-bit products overflow on x86 CPUs without VNNI.
LAYER_STEPS = 63
WORD_STEPS = 127


class Weights:
    def __init__(self, path: Path) -> None:
        self._file = safe_open(path, framework="numpy")
        self._names = {name.removeprefix("bert."): name for name in self._file.keys()}  # noqa: SIM118

    def __getitem__(self, name: str) -> np.ndarray:
        return self._file.get_tensor(self._names[name]).astype(np.float32, copy=False)


def quantise(rows: np.ndarray, steps: int) -> tuple[np.ndarray, np.ndarray]:
    """Whole numbers, and for each row the factor that restores it."""
    scales = np.maximum(np.maximum(rows.max(axis=1), -rows.min(axis=1)), 1e-12)[:, np.newaxis] / steps
    scaled = rows / scales
    return np.rint(scaled, out=scaled).astype(np.int8), scales.astype(np.float32)


class Encoder:
    """BERT's layers as a graph, from word vectors to contextual ones.

    It reads one text at a time. That needs no padding, and a vector never depends on what was sent with it.
    """

    def __init__(self, config: dict[str, Any], weights: Weights) -> None:
        self.config, self.weights = config, weights
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def build(self) -> onnx.ModelProto:
        states = self.add_positions("words")
        for number in range(self.config["num_hidden_layers"]):
            states = self.attend(states, f"encoder.layer.{number}.attention")
            states = self.feed_forward(states, f"encoder.layer.{number}")
        shape: list[int | str] = [1, "tokens", self.config["hidden_size"]]
        words, result = (helper.make_tensor_value_info(n, onnx.TensorProto.FLOAT, shape) for n in ("words", states))
        graph = helper.make_graph(self.nodes, "encoder", [words], [result], self.constants)
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(CONTRIB, 1)]
        return helper.make_model(graph, opset_imports=versions, ir_version=8)

    def add_positions(self, words: str) -> str:
        first_segment = self.weights["embeddings.token_type_embeddings.weight"][0]
        table = self.constant(self.weights["embeddings.position_embeddings.weight"] + first_segment)
        count = self.node("Shape", words, start=1, end=2)
        positions = self.node("Slice", table, self.constant(np.zeros(1, np.int64)), count)
        return self.add_and_normalise(words, positions, "embeddings")

    def attend(self, states: str, name: str) -> str:
        projections = [self.dense(states, f"{name}.self.{role}") for role in ("query", "key", "value")]
        heads = self.config["num_attention_heads"]
        attended = self.node("MultiHeadAttention", *projections, num_heads=heads, domain=CONTRIB)
        return self.add_and_normalise(states, self.dense(attended, f"{name}.output.dense"), f"{name}.output")

    def feed_forward(self, states: str, name: str) -> str:
        widened = self.node("Gelu", self.dense(states, f"{name}.intermediate.dense"), domain=CONTRIB)
        return self.add_and_normalise(states, self.dense(widened, f"{name}.output.dense"), f"{name}.output")

    def dense(self, states: str, name: str) -> str:
        matrix, scales = quantise(self.weights[f"{name}.weight"], LAYER_STEPS)
        factors = self.constant(matrix.T), self.constant(scales.ravel())
        bias, no_zero_point = self.constant(self.weights[f"{name}.bias"]), ""
        return self.node("DynamicQuantizeMatMul", states, *factors, no_zero_point, bias, domain=CONTRIB)

    def add_and_normalise(self, states: str, change: str, name: str) -> str:
        learnt = (self.constant(self.weights[f"{name}.LayerNorm.{part}"]) for part in ("weight", "bias"))
        total = self.node("Add", states, change)
        return self.node("LayerNormalization", total, *learnt, epsilon=self.config["layer_norm_eps"])

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        output = f"{operator}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def constant(self, value: np.ndarray) -> str:
        name = f"constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(value, name))
        return name


def download(name: str, folder: Path) -> None:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import RemoteEntryNotFoundError

    def get_if_there(file: str) -> bool:
        with suppress(RemoteEntryNotFoundError):
            hf_hub_download(name, file, local_dir=folder)
        return (folder / file).exists()

    print(f"Downloading the embedding model {name}", file=sys.stderr)
    hf_hub_download(name, "config.json", local_dir=folder)
    read_config(folder)
    for file in SETTINGS:
        get_if_there(file)
    any(map(get_if_there, TOKENIZERS))
    hf_hub_download(name, "model.safetensors", local_dir=folder)


def read_config(source: Path) -> dict[str, Any]:
    config = json.loads((source / "config.json").read_text())
    if (config.get("model_type"), config.get("hidden_act")) != ("bert", "gelu"):
        raise ValueError("only BERT models run here; serve this one from a provider and name it as provider:NAME")
    return config


def read_if_there(path: Path) -> dict[str, Any]:
    return json.loads(path.read_text()) if path.exists() else {}


def manifest(source: Path, config: dict[str, Any]) -> dict[str, Any]:
    reading, usage, pooling = (read_if_there(source / name) for name in SETTINGS)
    prompts = usage.get("prompts", {})
    return {
        "max_tokens": reading.get("max_seq_length") or config["max_position_embeddings"],
        "first_token": pooling.get("pooling_mode_cls_token", False),
        "query_prompt": prompts.get("query", ""),
        "passage_prompt": prompts.get("passage") or prompts.get("document", ""),
    }


def convert(source: Path, target: Path) -> None:
    config = read_config(source)
    tokenizer = next((source / name for name in TOKENIZERS if (source / name).exists()), None)
    if tokenizer is None:
        raise ValueError(f"the model has no {' or '.join(TOKENIZERS)}")
    weights = Weights(source / "model.safetensors")
    draft = target.with_name(f"{target.name}.draft")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    words, scales = quantise(weights["embeddings.word_embeddings.weight"], WORD_STEPS)
    np.save(draft / "words.npy", words)
    np.save(draft / "scales.npy", scales)
    onnx.save(Encoder(config, weights).build(), draft / "encoder.onnx")
    shutil.copyfile(tokenizer, draft / tokenizer.name)
    (draft / "manifest.json").write_text(json.dumps(manifest(source, config)))
    draft.rename(target)


def main(source: str, target: Path) -> None:
    if Path(source).is_dir():
        convert(Path(source), target)
    elif source.startswith(("/", ".", "~")):
        raise ValueError("there is no such folder")
    else:
        downloads = target.with_name(f"{target.name}.download")
        download(source, downloads)
        convert(downloads, target)
        shutil.rmtree(downloads)


if __name__ == "__main__":
    try:
        main(sys.argv[1], Path(sys.argv[2]))
    except Exception as error:
        print(" ".join(str(error).split()) or type(error).__name__)
        sys.exit(1)
