"""One pretraining run, from raw text to a Hugging Face folder and its perplexities."""

import logging
import shlex
import shutil
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import Any

import torch
import transformers
from lightning.fabric import Fabric
from lightning.fabric.strategies import DDPStrategy

from ner_mtl._internal.files import atomic_path, write_whole
from ner_mtl._internal.stage_cache import StageCache
from ner_mtl.encoders.transformer.pretrained import open_subwords
from ner_mtl.errors import NerMtlError
from ner_mtl.recipes.pretrain.data import Preparation, Prepared
from ner_mtl.recipes.pretrain.loop import Stage
from ner_mtl.recipes.pretrain.masking import MaskedLoss, Masker, perplexity
from ner_mtl.recipes.pretrain.models import starting_model
from ner_mtl.recipes.pretrain.options import PretrainOptions, corpora_of, flag, parse_options
from ner_mtl.recipes.pretrain.passages import Passages
from ner_mtl.run_folder import RunFolder

log = logging.getLogger(__name__)

# The other processes wait while the first tokenises.
_LONGEST_WAIT = timedelta(days=3)
_DIGEST, _OWN_CACHE = ".texts.sha256", ".cache"


def _make_fabric(options: PretrainOptions) -> Fabric:
    for name in "lightning.fabric", "lightning.pytorch":
        logging.getLogger(name).setLevel(logging.WARNING)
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
    saved = parse_options(["--config", str(folder.config)]).essentials()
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


def _tidied(folder: RunFolder) -> dict[str, Any]:
    """A finished run's metrics, once what it needed only on the way is gone."""
    for leftover in folder.path / _OWN_CACHE, folder.checkpoint.parent, general_stage(folder).checkpoint.parent:
        shutil.rmtree(leftover, ignore_errors=True)
    return folder.read_metrics()


def pretrain(options: PretrainOptions, resume: bool = False) -> dict[str, Any] | None:
    """The run's metrics, in the first process; None in the others."""
    options = options.settled()
    folder, fabric = RunFolder(Path(options.output)), _make_fabric(options)
    is_resumed = resume and folder.config.exists()
    preparation, data = Preparation(options, Path(options.cache or folder.path.resolve() / _OWN_CACHE)), None
    if is_resumed:
        _check_unchanged(folder, options)
        if fabric.is_global_zero:
            StageCache(folder.path).hold(_DIGEST, preparation.digest(), "the text has changed")
        if folder.metrics.exists():
            return _tidied(folder) if fabric.is_global_zero else None
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    if options.threads:
        torch.set_num_threads(options.threads)
    torch.set_flush_denormal(True)

    if fabric.is_global_zero:
        if not is_resumed:
            folder.check_empty()
        data = preparation.run()
        if not is_resumed:
            write_whole(folder.path / _DIGEST, preparation.digest())
        folder.write_config(options.as_yaml())
    else:
        logging.getLogger("ner_mtl").setLevel(logging.WARNING)
    fabric.launch()
    try:
        _train(fabric, options, fabric.broadcast(data), folder)  # type: ignore[arg-type]
    except KeyboardInterrupt:
        log.info("Stopped. To go on: ner-mtl pretrain --output %s --resume", shlex.quote(options.output))
        raise
    return _tidied(folder) if fabric.is_global_zero else None
