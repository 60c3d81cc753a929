"""An embedding model in ONNX Runtime."""

import hashlib
import json
import os
from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bucketsearch.analysis.chunks import is_unspaced
from bucketsearch.embedding.folder import POOLING, PROMPTS, TOKENIZER, ModelError, installed_folder, model_files

# A paragraph of 1,000 characters of English has about 220.
MAX_TOKENS = 256
# In a script that a model has not learnt, it spells words letter by letter.
MIN_CHARACTERS_PER_TOKEN = 2
NONSENSE_SAMPLES = 24
_UNKNOWN_TOKENS = {"[UNK]", "<unk>"}

Vector = NDArray[np.float32]


class Model:
    def __init__(self, folder: Path) -> None:
        # ONNX Runtime reports to its maker unless this is set before it loads. It is imported here because only
        # search by meaning needs it, and only the functions that do that have it.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        files = model_files(folder)
        digest = hashlib.sha256()
        for path in files:
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        self.fingerprint = digest.hexdigest()

        tokenizer = Tokenizer.from_file(folder / TOKENIZER)
        tokenizer.padding, tokenizer.truncation = None, Truncation(MAX_TOKENS)
        self._tokenizer = tokenizer.compile()
        self._pools_first_token = _read(folder / POOLING).get("pooling_mode_cls_token", False)
        prompts = _read(folder / PROMPTS).get("prompts", {})
        self._question_prompt = prompts.get("query", "")
        self._text_prompt = prompts.get("document") or prompts.get("passage", "")

        options = onnxruntime.SessionOptions()
        # A function has one core.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        self._session = onnxruntime.InferenceSession(str(files[0]), options, providers=["CPUExecutionProvider"])
        self._inputs = [each.name for each in self._session.get_inputs()]
        outputs = [each.name for each in self._session.get_outputs()]
        self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]
        self.embed_text("A model that cannot run should fail now.")

    def embed_question(self, question: str) -> Vector:
        return self._embed(self._question_prompt + question)

    def embed_text(self, text: str) -> Vector:
        return self._embed(self._text_prompt + text)

    @cached_property
    def nonsense(self) -> Vector:
        """The mean direction of random letters. A text that is no nearer to a question than this does not answer it."""
        total = np.sum([self.embed_text(_random_words(seed)) for seed in range(NONSENSE_SAMPLES)], axis=0)
        vector: Vector = total / np.linalg.norm(total)
        return vector

    def can_read(self, words: Sequence[str]) -> bool:
        """Whether it has tokens for at least half of some words. Otherwise it finds all text in their script alike."""
        return 2 * sum(map(self._has_tokens, words)) >= len(words)

    def _has_tokens(self, word: str) -> bool:
        tokens = self._tokenizer.decode_tokens(self._tokenizer.encode(word, add_special_tokens=False).ids)
        is_spelt = not is_unspaced(word) and len(tokens) * MIN_CHARACTERS_PER_TOKEN > len(word) + 1
        return not is_spelt and _UNKNOWN_TOKENS.isdisjoint(tokens)

    def _embed(self, text: str) -> Vector:
        """Returns a vector of length 1. In a batch, a quantised model would let one text change another's vector."""
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        try:
            [[output]] = self._session.run([self._output], {name: inputs[name] for name in self._inputs})
        except Exception as error:
            raise ModelError(f"the model failed to run ({type(error).__name__})") from None
        if output.ndim == 2:
            output = output[0] if self._pools_first_token else output.mean(axis=0)
        vector: Vector = (output / np.linalg.norm(output)).astype(np.float32)
        return vector


@cache
def load_model(model_dir: str) -> Model:
    """Returns the installed model, which is loaded once."""
    if (folder := installed_folder(model_dir)) is None:
        raise ModelError("no model is installed")
    try:
        return Model(folder)
    except ModelError:
        raise
    except ImportError as error:
        raise ModelError(f"{error.name} is missing; install bucketsearch with its extra `semantic`") from None
    # The errors of ONNX Runtime have no base of their own.
    except Exception as error:
        raise ModelError(f"the model in {folder} cannot be loaded: {' '.join(str(error).split())}") from None


def _read(path: Path) -> dict[str, Any]:
    return json.loads(path.read_bytes()) if path.is_file() else {}


def _random_words(seed: int) -> str:
    """Returns one to three words of letters that come from a hash, so that they are the same everywhere."""
    letters = "".join(chr(ord("a") + byte % 26) for byte in hashlib.sha256(bytes([seed])).digest())
    return " ".join(letters[8 * word :][: 4 + (seed + word) % 5] for word in range(1 + seed % 3))
