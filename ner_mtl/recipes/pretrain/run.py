"""One pretraining run, from raw text to a Hugging Face folder and its perplexities."""

import logging
import shlex
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import Any

import torch
import transformers
from lightning.fabric import Fabric
from lightning.fabric.strategies import DDPStrategy

from ner_mtl._internal.files import atomic_path
from ner_mtl._internal.logs import log_level
from ner_mtl._internal.options import load_options
from ner_mtl._internal.stage_cache import StageCache
from ner_mtl.encoders.transformer.pretrained import open_subwords
from ner_mtl.errors import NerMtlError
from ner_mtl.recipes.pretrain.data import Preparation, Prepared
from ner_mtl.recipes.pretrain.loop import Stage
from ner_mtl.recipes.pretrain.masking import MaskedLoss, Masker, perplexity
from ner_mtl.recipes.pretrain.models import starting_model
from ner_mtl.recipes.pretrain.options import PretrainOptions, corpora_of, flag
from ner_mtl.recipes.pretrain.passages import Passages
from ner_mtl.run_folder import RunFolder
from ner_mtl.training.api import isolated

log = logging.getLogger(__name__)

# The other processes wait while the first tokenises.
_LONGEST_WAIT = timedelta(days=3)
_DIGEST, _OWN_CACHE = ".texts.sha256", ".cache"


@contextmanager
def _quiet_transformers() -> Iterator[None]:
    with log_level(logging.ERROR, "transformers"), ExitStack() as stack:
        if transformers.logging.is_progress_bar_enabled():
            stack.callback(transformers.logging.enable_progress_bar)
        transformers.logging.disable_progress_bar()
        yield


def _make_fabric(options: PretrainOptions) -> Fabric:
    is_distributed = options.devices * options.nodes > 1
    strategy = DDPStrategy(timeout=_LONGEST_WAIT, find_unused_parameters=True) if is_distributed else "auto"
    try:
        return Fabric(
            accelerator=options.accelerator,
            strategy=strategy,
            devices=options.devices,
            num_nodes=options.nodes,
            precision=options.precision,
        )
    except (RuntimeError, ValueError) as error:
        raise NerMtlError(f"bad --accelerator or --devices: {error}") from error


def _check_unchanged(folder: RunFolder, options: PretrainOptions) -> None:
    saved = load_options(PretrainOptions, folder.config).essentials()
    for key, value in options.essentials().items():
        if saved[key] != value:
            raise NerMtlError(f"{folder.path} began with {flag(key)} {saved[key]}, which --resume cannot change")


def _train_stage(fabric: Fabric, options: PretrainOptions, data: Prepared, folder: RunFolder) -> None:
    tokenizer, _ = open_subwords(data.tokenizer, max(options.buckets))
    corpora = [Passages(data.train[corpus]) for corpus in corpora_of(options.strategy)]
    model, masker = starting_model(options, tokenizer, corpora), Masker(tokenizer)
    loss = MaskedLoss(model).to(fabric.device)

    def measure() -> dict[str, float | None]:
        with fabric.autocast():
            return {corpus: perplexity(loss, Passages(path), masker) for corpus, path in data.held_out.items()}

    before = measure() if fabric.is_global_zero else {}
    done = Stage(fabric, loss, masker, corpora, options).train(folder.checkpoint)
    if fabric.is_global_zero:
        after = measure() if done["steps"] else before
        shutil.rmtree(folder.model, ignore_errors=True)  # from a run that was killed just here
        with atomic_path(folder.model) as draft:
            model.save_pretrained(draft)
            tokenizer.save_pretrained(draft)
            for weights in draft.glob("*.safetensors"):
                shutil.copymode(draft / "config.json", weights)  # safetensors lets only the owner read
        perplexities = {corpus: {"before": before[corpus], "after": after[corpus]} for corpus in before}
        folder.write_metrics({"perplexity": perplexities, "pieces": len(tokenizer), **done})
        shutil.rmtree(folder.checkpoint.parent, ignore_errors=True)
    fabric.barrier()


def general_stage(folder: RunFolder) -> RunFolder:
    """Where a pipeline keeps its first model."""
    return RunFolder(folder.path / "general")


def _train(fabric: Fabric, options: PretrainOptions, data: Prepared, folder: RunFolder) -> None:
    if options.strategy == "pipeline":
        if not (first := general_stage(folder)).metrics.exists():
            _train_stage(fabric, replace(options, strategy="general"), data, first)
        options = replace(options, strategy="trans", model=str(first.model), vocabulary="keep")
    _train_stage(fabric, options, data, folder)


def _run(fabric: Fabric, options: PretrainOptions, folder: RunFolder, is_resumed: bool) -> None:
    preparation, data = Preparation(options, Path(options.cache or folder.path.resolve() / _OWN_CACHE)), None
    if is_resumed:
        _check_unchanged(folder, options)
    if fabric.is_global_zero:
        # A new folder is marked as begun only after the text has been read, so that a mistake does not spoil it.
        data = None if is_resumed else preparation.run()
        folder.write_config(options.as_yaml())
        StageCache(folder.path).hold(_DIGEST, preparation.digest(), "the text has changed")
    if folder.metrics.exists():
        return
    if fabric.is_global_zero:
        data = data or preparation.run()
    fabric.launch()
    try:
        _train(fabric, options, fabric.broadcast(data), folder)  # type: ignore[arg-type]
    except KeyboardInterrupt:
        log.info("Stopped. To go on: ner-mtl pretrain --output %s --resume", shlex.quote(options.output))
        raise


def run_pretraining(options: PretrainOptions, resume: bool) -> dict[str, Any]:
    """For settled options: the run's metrics, which are empty in all processes but the first."""
    folder = RunFolder(Path(options.output))
    with isolated(), _quiet_transformers(), ExitStack() as stack:
        fabric = _make_fabric(options)
        if fabric.is_global_zero:
            stack.enter_context(RunFolder.claim(folder.path, resume))
        if options.threads:
            torch.set_num_threads(options.threads)
        torch.set_flush_denormal(True)
        _run(fabric, options, folder, resume and folder.config.exists())
        if not fabric.is_global_zero:
            return {}
        for leftover in folder.path / _OWN_CACHE, folder.checkpoint.parent, general_stage(folder).checkpoint.parent:
            shutil.rmtree(leftover, ignore_errors=True)
        return folder.read_metrics()
