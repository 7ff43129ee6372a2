"""One stage of masked-LM training. Every step depends only on its number, so a resumed run equals an unbroken one."""

import logging
import signal
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from time import perf_counter, process_time

import torch
from lightning.fabric import Fabric
from tqdm import tqdm

from ner_mtl.errors import NerMtlError
from ner_mtl.recipes.pretrain.batches import Batch, Plan
from ner_mtl.recipes.pretrain.masking import MaskedLoss, Masker
from ner_mtl.recipes.pretrain.options import PretrainOptions
from ner_mtl.recipes.pretrain.passages import Passages
from ner_mtl.training.callbacks import AtomicCheckpoints
from ner_mtl.training.schedule import rate_factor

log = logging.getLogger(__name__)

_REPORTS = 10


@contextmanager
def _stops_deferred() -> Iterator[list[int]]:
    """Ctrl-C and SIGTERM are only noted, so that the step can end and be saved."""
    received: list[int] = []
    stops = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    before = {stop: signal.signal(stop, lambda number, _: received.append(number)) for stop in stops}
    try:
        yield received
    finally:
        for stop, handler in before.items():
            signal.signal(stop, handler)


class Stage:
    def __init__(
        self, fabric: Fabric, loss: MaskedLoss, masker: Masker, corpora: Sequence[Passages], options: PretrainOptions
    ) -> None:
        self.fabric, self.loss, self.masker, self.options = fabric, loss, masker, options
        width = fabric.world_size * options.accumulate
        self.plan = Plan(corpora, options.buckets, options.batch_tokens, width, options.seed)
        self.steps = options.epochs * self.plan.epoch_steps
        self.steps = min(self.steps, options.max_steps or self.steps)
        self.done: dict[str, float] = dict.fromkeys(("steps", "tokens", "seconds", "cpu_seconds"), 0)
        self.weights = [weights for weights in loss.parameters() if weights.requires_grad]
        groups = [
            {"params": [each for each in self.weights if (each.ndim > 1) == is_matrix], "weight_decay": decay}
            for is_matrix, decay in ((True, options.weight_decay), (False, 0.0))
        ]
        self.optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), eps=1e-6, fused=True)

    def _save(self, checkpoint: Path) -> None:
        state = {"model": self.loss.state_dict(), "optimizer": self.optimizer.state_dict()}
        AtomicCheckpoints().save_checkpoint(state | {"done": self.done}, checkpoint)

    def _load(self, checkpoint: Path) -> None:
        state = torch.load(checkpoint, "cpu", weights_only=True)
        self.loss.load_state_dict(state["model"])
        self.optimizer.load_state_dict(state["optimizer"])
        self.done = state["done"]

    def _step(self, module: torch.nn.Module, step: int, batches: list[Batch]) -> torch.Tensor:
        """The loss for a masked piece, on this device."""
        fabric, options = self.fabric, self.options
        own = range(fabric.global_rank, len(batches), fabric.world_size)
        # A constant divisor gives every masked piece the same weight, whatever its batch.
        expected = options.mask_rate * self.plan.batch_tokens * len(own)
        total = torch.zeros((), device=fabric.device)
        for number in own:
            torch.manual_seed(hash((options.seed, step, number)))
            groups = self.masker(batches[number], options.mask_rate, [options.seed, step, number])
            with fabric.no_backward_sync(module, enabled=number != own[-1]):  # type: ignore[arg-type]
                fabric.backward((loss := module(groups)) / expected)
            total += loss.detach() / max(1, sum(len(group.targets) for group in groups))
        torch.nn.utils.clip_grad_norm_(self.weights, 1.0)
        for group in self.optimizer.param_groups:
            group["lr"] = options.learning_rate * rate_factor((step + 0.5) / self.steps, options.warmup)
        self.optimizer.step()
        self.optimizer.zero_grad()
        return total / len(own)

    def _count(self, batches: list[Batch], started: tuple[float, float]) -> None:
        self.done["steps"] += 1
        self.done["tokens"] += sum(len(passage) for batch in batches for group in batch for passage in group)
        self.done["seconds"] += perf_counter() - started[0]
        self.done["cpu_seconds"] += process_time() - started[1]

    def train(self, checkpoint: Path) -> dict[str, float]:
        """The steps, real subwords and time that it took, over all sittings."""
        fabric = self.fabric
        if checkpoint.exists():
            self._load(checkpoint)
        module = fabric.setup_module(self.loss.train())
        first, saved, losses = int(self.done["steps"]), perf_counter(), []
        steps, hidden = self.plan.steps(first, self.steps), None if fabric.is_global_zero else True
        bar = tqdm(range(first, self.steps), "training", self.steps, initial=first, disable=hidden, leave=False)
        with _stops_deferred() as stops, bar:
            for step in bar:
                started, batches = (perf_counter(), process_time()), next(steps)
                loss = self._step(module, step, batches)
                # All processes must end on the same step.
                loss, is_stopped = fabric.all_reduce(torch.stack([loss, loss.new_tensor(len(stops))]))
                if not loss.isfinite():
                    raise NerMtlError("the loss is no longer finite; lower --learning-rate")
                self._count(batches, started)
                losses.append(loss.item())
                if len(losses) >= min(self.steps / _REPORTS, 1000):
                    bar.clear()
                    log.info("step %d of %d, loss %.3f", step + 1, self.steps, sum(losses) / len(losses))
                    losses = []
                is_due = perf_counter() - saved >= 60 * self.options.checkpoint_minutes
                if fabric.is_global_zero and (is_stopped or is_due):
                    self._save(checkpoint)
                    saved = perf_counter()
                if is_stopped:
                    fabric.barrier()
                    raise KeyboardInterrupt
        return self.done
