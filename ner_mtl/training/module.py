"""The training step, the optimiser and validation."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

import torch
from lightning.pytorch import LightningModule
from lightning.pytorch.plugins import Precision
from lightning.pytorch.utilities import GradClipAlgorithmType
from torch import Tensor

from ner_mtl.document import Document
from ner_mtl.errors import NerMtlError
from ner_mtl.evaluation.report import Scores, selecting_score
from ner_mtl.evaluation.scorer import Scorer
from ner_mtl.heads.base import cross_entropy, joined
from ner_mtl.training.heldout import HeldOutBatch, judge_batch
from ner_mtl.training.metrics import TaskMetric
from ner_mtl.training.network import Network
from ner_mtl.training.options import RunOptions
from ner_mtl.training.passages import TrainingBatch
from ner_mtl.training.schedule import rate_factor

DEV_SCORE = "dev/score"


class MultiTaskModule(LightningModule):
    def __init__(self, network: Network, dev: Mapping[str, Sequence[Document]], options: RunOptions) -> None:
        super().__init__()
        self.network, self.options = network, options
        self.metrics = {task: TaskMetric(Scorer(network.heads[task].tags, own)) for task, own in dev.items()}
        self.dev_scores: dict[str, Scores] = {}

    def configure_optimizers(self) -> torch.optim.Optimizer:
        pretrained = set(self.network.encoder.pretrained_parameters())
        groups: dict[tuple[bool, bool], list[Tensor]] = {}
        for weights in self.network.parameters():
            if weights.requires_grad:
                groups.setdefault((weights in pretrained, weights.ndim > 1), []).append(weights)
        decay = self.options.optimizer.weight_decay
        return torch.optim.AdamW(
            [
                {"params": weights, "pretrained": is_pretrained, "weight_decay": decay * is_matrix}
                for (is_pretrained, is_matrix), weights in groups.items()
            ],
            # A fused optimiser would unscale fp16 gradients only after they were clipped.
            fused=self.trainer.precision != "16-mixed",
        )

    def configure_gradient_clipping(
        self, optimizer: torch.optim.Optimizer, gradient_clip_val: Any = None, gradient_clip_algorithm: Any = None
    ) -> None:
        # Lightning's own refuses a fused optimiser in bf16 too, where nothing is scaled.
        clipping = gradient_clip_val or 0, gradient_clip_algorithm or GradClipAlgorithmType.NORM
        Precision.clip_gradients(self.trainer.precision_plugin, optimizer, *clipping)

    def _set_learning_rates(self, task: str) -> None:
        options = self.options.optimizer
        factor = rate_factor((self.global_step + 0.5) / self._total_steps, options.warmup, options.decay)
        rate = (task == self.options.target and options.target_learning_rate) or options.learning_rate
        for group in self.trainer.optimizers[0].param_groups:
            group["lr"] = factor * (options.transformer_learning_rate if group["pretrained"] else rate)

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        saved, own = (
            {name: weights.shape for name, weights in state.items()}
            for state in (checkpoint["state_dict"], self.state_dict())
        )
        if saved != own:
            raise NerMtlError("the model that this run started from has changed since; start a new run")

    def on_train_start(self) -> None:
        self._total_steps = self.trainer.estimated_stepping_batches
        for metric in self.metrics.values():
            metric.to(self.device)

    def on_train_epoch_start(self) -> None:
        # Dropout then depends on the epoch alone, so a resumed run equals an unbroken one.
        torch.manual_seed(hash((self.options.seed_everything, self.current_epoch, self.global_rank)))
        self.network.train()
        self.network.encoder.train(not self.options.freeze_encoder)

    def _loss(self, batch: TrainingBatch) -> Tensor:
        head = self.network.heads[batch.task]
        if not (head.relations and batch.pairs):
            return head.loss(self.network(batch.passages), batch.tags, batch.lengths)
        states, summaries = self.network.encoder.summarized(batch.passages)
        tokens, inputs, labels = batch.pairs
        relations = cross_entropy(
            head.relations.scores(joined(states, batch.lengths)[tokens], summaries, *inputs), labels
        )
        return head.loss(states, batch.tags, batch.lengths) + self.options.heads.relation_weight * relations

    def training_step(self, batch: TrainingBatch) -> Tensor:
        self._set_learning_rates(batch.task)
        loss = self._loss(batch)
        if not loss.isfinite():
            raise NerMtlError("the loss is no longer finite; lower the learning rate")
        if (self.global_step + 1) % self.trainer.log_every_n_steps == 0:  # type: ignore[attr-defined]
            for logger in self.loggers:
                logger.log_metrics({f"loss/{batch.task}": loss.item() / batch.lengths.sum()}, self.global_step)
        # A constant divisor gives a token the same weight in a batch of short sentences as in one of long ones.
        return loss / self.options.data.batch_tokens

    def validation_step(self, batch: HeldOutBatch) -> None:
        self.metrics[batch.task].update(judge_batch(self.network, batch))

    def on_validation_epoch_end(self) -> None:
        self.dev_scores = {task: metric.scores() for task, metric in self.metrics.items()}
        for metric in self.metrics.values():
            metric.reset()
        headline = {task: selecting_score(scores, self.options.select) for task, scores in self.dev_scores.items()}
        selecting = headline[self.options.target] if self.options.target else fmean(headline.values())
        self.log_dict({f"dev/{task}/score": score for task, score in headline.items()})
        self.log(DEV_SCORE, selecting, prog_bar=True)
