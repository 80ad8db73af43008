import json
import math
import threading
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.numpy import save_file

from multimind.llm import embedders
from multimind.llm.embedders import EmbedderError, local, remote
from multimind.llm.embedders.base import MAX_CHUNK_CHARACTERS, unit, windows

WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "my", "dog", "barks"]
WIDTH, HEADS, MAX_TOKENS = 32, 2, 10


@pytest.fixture
def folder(tmp_path, settings):
    settings.CACHE_DIR = tmp_path / "cache"
    settings.EMBEDDING_MODEL = str(tmp_path / "tiny")
    return tmp_path / "tiny"


def write_tiny_bert(folder, **config):
    random = np.random.default_rng(0)
    rows = {"word": len(WORDS), "position": MAX_TOKENS, "token_type": 2}
    weights = {f"embeddings.{kind}_embeddings.weight": random.normal(size=(n, WIDTH)) for kind, n in rows.items()}
    layer = "encoder.layer.0."
    roles = ("self.query", "self.key", "self.value", "output.dense")
    for name in [*(f"attention.{role}" for role in roles), "intermediate.dense", "output.dense"]:
        weights[f"{layer}{name}.weight"] = random.normal(size=(WIDTH, WIDTH)) / 5
        weights[f"{layer}{name}.bias"] = random.normal(size=WIDTH) / 5
    for name in ("embeddings", f"{layer}attention.output", f"{layer}output"):
        weights[f"{name}.LayerNorm.weight"], weights[f"{name}.LayerNorm.bias"] = random.uniform(size=(2, WIDTH))
    folder.mkdir()
    save_file({name: array.astype(np.float32) for name, array in weights.items()}, folder / "model.safetensors")
    shape = {"hidden_size": WIDTH, "num_attention_heads": HEADS, "num_hidden_layers": 1, "layer_norm_eps": 1e-12}
    kind = {"model_type": "bert", "hidden_act": "gelu", "max_position_embeddings": MAX_TOKENS}
    (folder / "config.json").write_text(json.dumps(shape | kind | config))
    vocabulary = {word: number for number, word in enumerate(WORDS)}
    pieces = {"unk_token": "[UNK]", "continuing_subword_prefix": "##", "max_input_chars_per_word": 100}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 2], "sep": ["[SEP]", 3]},
        "model": {"type": "WordPiece", "vocab": vocabulary, **pieces},
    }
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    return weights


def bert_in_numpy(weights, ids):
    def dense(x, name):
        return x @ weights[f"encoder.layer.0.{name}.weight"].T + weights[f"encoder.layer.0.{name}.bias"]

    def norm(x, name):
        x = (x - x.mean(-1, keepdims=True)) / x.std(-1, keepdims=True)
        return x * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    rows = {"word": ids, "position": np.arange(len(ids)), "token_type": 0}
    x = norm(sum(weights[f"embeddings.{kind}_embeddings.weight"][row] for kind, row in rows.items()), "embeddings")
    heads = []
    for q, k, v in zip(
        *(np.hsplit(dense(x, f"attention.self.{r}"), HEADS) for r in ("query", "key", "value")), strict=True
    ):
        attention = np.exp(q @ k.T / math.sqrt(WIDTH / HEADS))
        heads.append(attention / attention.sum(-1, keepdims=True) @ v)
    x = norm(x + dense(np.hstack(heads), "attention.output.dense"), "encoder.layer.0.attention.output")
    wide = dense(x, "intermediate.dense")
    wide *= (1 + np.vectorize(math.erf)(wide / math.sqrt(2))) / 2
    return unit(norm(x + dense(wide, "output.dense"), "encoder.layer.0.output").mean(0))


def test_a_converted_folder_agrees_with_the_plain_arithmetic(folder):
    weights = write_tiny_bert(folder)
    embedders.fetch()
    embedder = embedders.current()
    assert embedder.embed_query("my dog barks") @ bert_in_numpy(weights, [2, 4, 5, 6, 3]) > 0.999
    text = " ".join(["my dog barks"] * 10)
    assert {len(text[start:end].split()) for start, end in embedder.split(text)[:-1]} == {MAX_TOKENS - 2}


def test_an_idle_model_is_let_go_unless_warmed_up(folder, monkeypatch):
    monkeypatch.setattr(local, "IDLE_SECONDS", 0)
    write_tiny_bert(folder)
    embedder = local.LocalEmbedder(str(folder))
    embedder.fetch()
    for kept in (False, True):
        embedder.embed(["my dog"])
        embedder._idle.join()
        assert bool(embedder._loaded) == kept
        embedder.warm_up()


def test_a_model_that_cannot_run_here_is_refused_with_the_cause(folder):
    write_tiny_bert(folder, model_type="mpnet")
    with pytest.raises(EmbedderError, match=r"MULTIMIND_EMBEDDING_MODEL.*only BERT"):
        embedders.fetch()


def test_a_missing_folder_fails_the_fetch_but_not_the_start(folder, caplog):
    with pytest.raises(EmbedderError, match="no such folder"):
        embedders.fetch()
    with pytest.raises(EmbedderError, match="a short while ago"):
        embedders.fetch()
    embedders.warm_up()
    assert "keywords alone" in caplog.text


def test_the_default_model_reads_both_languages():
    embedders.fetch()
    cat, chinese_cat, tax = embedders.current().embed(["I have a cat.", "我有一只猫。", "The tax form is late."])
    assert cat @ chinese_cat > 0.8 and cat @ tax < 0.2


def test_a_slow_provider_does_not_hold_up_a_query(db, model, settings, monkeypatch):
    settings.EMBEDDING_MODEL = "provider:small"
    monkeypatch.setattr(remote, "QUERY_SECONDS", 0.05)
    model.raw(b"{", b"}", path="/embeddings", hold=threading.Event())
    with pytest.raises(EmbedderError, match="took more than"):
        embedders.current(lambda server, model, texts: texts).embed_query("Hello")


@settings(derandomize=True)
@given(st.lists(st.integers(1, 60), min_size=1, max_size=300), st.integers(4, 128))
def test_windows_cover_the_text_within_both_limits(token_lengths, size):
    *starts, length = np.cumsum([0, *token_lengths]).tolist()
    spans = windows(starts, length, size)
    assert spans[0][0] == 0 and spans[-1][1] == length
    assert all(start < next_start < end for (start, end), (next_start, _end) in pairwise(spans))
    for start, end in spans:
        assert end - start <= MAX_CHUNK_CHARACTERS and sum(start <= token < end for token in starts) <= size


def test_without_onnxruntime_nothing_is_downloaded_and_the_operator_is_told(settings, monkeypatch, caplog):
    settings.EMBEDDING_MODEL = "someone/on-an-intel-mac"
    monkeypatch.setattr(local, "find_spec", lambda name: None)
    with pytest.raises(EmbedderError, match="onnxruntime is not installed"):
        embedders.fetch()
    with pytest.raises(EmbedderError):
        embedders.current().begin_query("tea")()
