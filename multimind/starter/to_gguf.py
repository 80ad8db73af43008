"""Converts a SmolLM2 checkpoint from safetensors to the GGUF that llama.cpp reads. Arguments: FOLDER OUTPUT."""

import json
import sys
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401 (importing it teaches numpy bfloat16)
import numpy as np
from safetensors import safe_open


def convert(folder: Path, output: Path) -> None:
    shape = _read(folder / "config.json")
    writer = gguf.GGUFWriter(output, "llama")
    _add_shape(writer, shape)
    _add_tokenizer(writer, folder, shape)
    _add_tensors(writer, folder / "model.safetensors", shape)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _read(file: Path) -> dict[str, Any]:
    return json.loads(file.read_bytes())


def _add_shape(writer: gguf.GGUFWriter, shape: dict[str, Any]) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_block_count(shape["num_hidden_layers"])
    writer.add_context_length(shape["max_position_embeddings"])
    writer.add_embedding_length(shape["hidden_size"])
    writer.add_feed_forward_length(shape["intermediate_size"])
    writer.add_head_count(shape["num_attention_heads"])
    writer.add_head_count_kv(shape["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(shape["rms_norm_eps"])
    writer.add_rope_freq_base(shape["rope_theta"])
    writer.add_rope_dimension_count(shape["hidden_size"] // shape["num_attention_heads"])


def _add_tokenizer(writer: gguf.GGUFWriter, folder: Path, shape: dict[str, Any]) -> None:
    tokenizer = _read(folder / "tokenizer.json")
    ids = tokenizer["model"]["vocab"]
    tokens = sorted(ids, key=ids.get)
    special = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(shape["bos_token_id"])
    writer.add_eos_token_id(shape["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(_read(folder / "tokenizer_config.json")["chat_template"])


def _add_tensors(writer: gguf.GGUFWriter, file: Path, shape: dict[str, Any]) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, shape["num_hidden_layers"])
    heads = {"q_proj": shape["num_attention_heads"], "k_proj": shape["num_key_value_heads"]}
    with safe_open(file, "numpy") as tensors:
        for name in tensors.keys():  # noqa: SIM118 (not a dict)
            tensor = tensors.get_tensor(name)
            if count := heads.get(name.split(".")[-2]):
                tensor = _interleave(tensor, count)
            # Eight bits run twice as fast as sixteen. llama.cpp wants the one-dimensional norms at full precision.
            kind = gguf.GGMLQuantizationType.Q8_0 if tensor.ndim > 1 else gguf.GGMLQuantizationType.F32
            packed = gguf.quantize(tensor.astype(np.float32), kind)
            writer.add_tensor(f"{names.get_name(name.removesuffix('.weight'))}.weight", packed, raw_dtype=kind)


def _interleave(weights: np.ndarray, heads: int) -> np.ndarray:
    """Reorders a weight's rows for llama.cpp.

    Rotary positions pair up a head's rows: the checkpoint has them half a head apart, llama.cpp side by side.
    """
    rows, columns = weights.shape
    return weights.reshape(heads, 2, -1, columns).swapaxes(1, 2).reshape(rows, columns)


if __name__ == "__main__":
    convert(Path(sys.argv[1]), Path(sys.argv[2]))
