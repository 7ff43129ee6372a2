"""A Hugging Face translation model on this machine."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer
from transformers.utils import cached_file
from transformers.utils.logging import disable_progress_bar

from ner_mtl._internal.files import file_sha256
from ner_mtl.errors import NerMtlError
from ner_mtl.recipes.translate.backend import Keep, Translation
from ner_mtl.recipes.translate.flaws import find_flaw, loops
from ner_mtl.recipes.translate.languages import steer

log = logging.getLogger(__name__)

# These models learn from single sentences, and skip parts of longer inputs.
MAX_TOKENS = 200
_MODEL_FILES = ".json", ".safetensors", ".bin", ".model", ".spm"


def _load(name: str) -> tuple[Any, Any]:
    disable_progress_bar()
    try:
        model = AutoModelForSeq2SeqLM.from_pretrained(name, dtype="float32", trust_remote_code=False)
        tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    except (OSError, ValueError, TypeError, SafetensorError) as error:
        raise NerMtlError(
            f"cannot open the translation model {name!r}. Give an encoder-decoder model that this machine can "
            f"download, or a folder that holds one with its tokenizer. Hugging Face says: {str(error).splitlines()[0]}"
        ) from error
    # Without its files, a tokenizer still loads, with the special tokens and a space.
    if len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
        raise NerMtlError(f"{name!r} has no vocabulary: the files of its tokenizer are missing")
    return model.eval(), tokenizer


def _fingerprint(name: str) -> list[str]:
    """A name is not enough: a folder can be trained further, and a model on the hub updated."""
    if not Path(name).is_dir():
        # The download's folder is named for its commit.
        return [name, Path(cached_file(name, "config.json", local_files_only=True) or "").parent.name]
    return [file_sha256(path) for path in sorted(Path(name).iterdir()) if path.suffix in _MODEL_FILES]


def _move(model: Any, device: str | None) -> None:
    try:
        model.to(device or torch.accelerator.current_accelerator(check_available=True) or "cpu")
    except (RuntimeError, AssertionError) as error:
        raise NerMtlError(f"cannot use the device {device or 'found'}: {str(error).splitlines()[0]}") from None


class LocalBackend:
    takes_passages = False

    def __init__(
        self,
        name: str,
        source: str,
        target: str,
        prefix: str | None = None,
        beams: int = 1,
        batch_size: int = 32,
        device: str | None = None,
    ) -> None:
        self.model, self.tokenizer = _load(name)
        self.steering = steer(self.model.config, self.tokenizer, source, target, prefix)
        _move(self.model, device)
        self.beams, self.batch_size = beams, batch_size
        self.identity: Sequence[object] = (
            "local",
            _fingerprint(name),
            source.lower(),
            target.lower(),
            self.steering,
            beams,
        )
        self._positions = getattr(self.model.config, "max_position_embeddings", 512)
        self._control_tokens = re.compile("|".join(["^>>", *map(re.escape, self.tokenizer.all_special_tokens)]))
        settings = self.model.generation_config
        # A forced end would make a translation that was cut short look whole.
        settings.forced_eos_token_id = settings.max_length = None
        if self.steering.first_token is not None:
            settings.forced_bos_token_id = self.steering.first_token

    def _encode(self, text: str) -> list[int]:
        # A space keeps the text's own "</s>" from ending it.
        text = self._control_tokens.sub(lambda token: f"{token[0][0]} {token[0][1:]}", text)
        return self.tokenizer(self.steering.prefix + text, verbose=False)["input_ids"]

    def fits(self, text: str) -> bool:
        return len(self._encode(text)) <= min(MAX_TOKENS, self._positions // 2)

    def _written(self, rows: torch.Tensor) -> list[list[int]]:
        """Without the decoder's start and the language code."""
        return rows[:, 1 if self.steering.first_token is None else 2 :].tolist()

    def _decode(self, tokens: list[int]) -> str:
        return self.tokenizer.decode(tokens, skip_special_tokens=True).strip()

    def _judge(self, segment: str, tokens: list[int]) -> Translation:
        text = self._decode(tokens)
        flaw = find_flaw(segment, text)
        if not flaw and self.tokenizer.eos_token_id not in tokens:
            flaw = "too long"
        elif not flaw and self.tokenizer.unk_token_id in tokens:
            # Decoding leaves them out, which would turn "T < 5 K" into "T 5 K".
            flaw = "unknown characters"
        return Translation(text, flaw)

    def _generate(self, segments: list[str], inputs: list[list[int]]) -> list[list[int]]:
        def looping(rows: torch.Tensor, scores: object, **_: object) -> torch.Tensor:
            """One looping row would keep its whole batch running to the limit."""
            if rows.shape[1] % 16:
                return rows.new_zeros(len(rows), dtype=torch.bool)
            texts = map(self._decode, self._written(rows))
            return rows.new_tensor(list(map(loops, segments, texts)), dtype=torch.bool)

        with torch.inference_mode():
            rows = self.model.generate(
                **self.tokenizer.pad({"input_ids": inputs}, return_tensors="pt").to(self.model.device),
                do_sample=False,
                num_beams=self.beams,
                num_return_sequences=1,
                max_new_tokens=min(3 * max(map(len, inputs)) + 16, self._positions - 2),
                stopping_criteria=[looping] if self.beams == 1 else None,
            )
        return self._written(rows)

    def translate(self, segments: Sequence[str], keep: Keep) -> None:
        inputs = {segment: self._encode(segment) for segment in segments}
        # Like lengths waste little on padding. The longest go first, to meet the memory's limit early.
        waiting = sorted(inputs, key=lambda segment: -len(inputs[segment]))
        while batch := waiting[: self.batch_size]:
            try:
                rows = self._generate(batch, [inputs[segment] for segment in batch])
            except torch.OutOfMemoryError:
                if len(batch) == 1:
                    raise NerMtlError("the GPU has no memory for even one sentence; try --device cpu") from None
                self.batch_size = len(batch) // 2
                log.warning("out of memory; going on with batches of %d", self.batch_size)
                continue
            keep({segment: self._judge(segment, row) for segment, row in zip(batch, rows, strict=True)})
            del waiting[: len(batch)]
