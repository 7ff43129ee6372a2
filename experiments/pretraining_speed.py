"""Real subwords a CPU second: `ner-mtl pretrain` against Hugging Face's Trainer, which needs `accelerate`.

python experiments/pretraining_speed.py --model NAME --texts FILE --max-steps 20 [other options of ner-mtl pretrain]

All sides get the same model, dropout, passages, precision and threads, and on average as many subwords in a step. The
Trainer runs twice: on passages padded to the longest of their batch, and on the text packed into full rows, as
run_mlm.py does by default. Only the steps are timed, with their batching and masking, and without the first.
"""

import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time
from unittest.mock import patch

import numpy as np
from transformers import DataCollatorForLanguageModeling, Trainer, TrainerCallback, TrainingArguments
from transformers.trainer_callback import PrinterCallback

from ner_mtl._internal.options import load_options, options_parser, parse_flags
from ner_mtl.encoders.transformer.pretrained import open_subwords
from ner_mtl.recipes.pretrain.data import Preparation
from ner_mtl.recipes.pretrain.loop import Stage
from ner_mtl.recipes.pretrain.models import starting_model
from ner_mtl.recipes.pretrain.options import PretrainOptions
from ner_mtl.recipes.pretrain.passages import Passages
from ner_mtl.recipes.pretrain.run import run_pretraining


def rate(tokens, times):
    """From each step's subwords and the time at its end."""
    return sum(tokens[1 : len(times)]) / (times[-1] - times[0])


def ours(options):
    tokens, times, step = [], [], Stage._step

    def timed(self, module, number, batches):
        loss = step(self, module, number, batches)
        tokens.append(sum(len(passage) for batch in batches for group in batch for passage in group))
        times.append(process_time())
        return loss

    with patch.object(Stage, "_step", timed), patch("ner_mtl.recipes.pretrain.run.perplexity", return_value=None):
        run_pretraining(options, resume=False)
    return rate(tokens, times)


def trainer(options, tokenizer, passages, rows):
    tokens, times = [], []
    mask = DataCollatorForLanguageModeling(tokenizer, mlm_probability=options.mask_rate)

    def collate(examples):
        tokens.append(sum(len(example["input_ids"]) for example in examples))
        return mask(examples)

    class Clock(TrainerCallback):
        def on_step_end(self, *_, **__):
            times.append(process_time())

    arguments = TrainingArguments(
        options.output,
        max_steps=options.max_steps,
        per_device_train_batch_size=round(options.batch_tokens / np.mean(list(map(len, rows)))),
        bf16=options.precision == "bf16-mixed",
        use_cpu=True,
        save_strategy="no",
        disable_tqdm=True,
    )
    examples = [{"input_ids": row.tolist()} for row in rows]
    run = Trainer(starting_model(options, tokenizer, [passages]), arguments, collate, examples, callbacks=[Clock()])
    run.remove_callback(PrinterCallback)
    run.train()
    return rate(tokens, times)


def main():
    with TemporaryDirectory() as scratch:
        flags = parse_flags(options_parser("pretrain", "OPTIONS", __doc__, PretrainOptions), sys.argv[1:])
        options = load_options(PretrainOptions, flags, {"accelerator": "cpu", "output": f"{scratch}/run"})
        options = replace(options, cache=options.cache or f"{scratch}/cache").settled()
        data = Preparation(options, Path(options.cache)).run()
        tokenizer, features = open_subwords(data.tokenizer, max(options.buckets))
        passages, window = Passages(data.train["texts"]), features.window
        packed = passages.ids[: len(passages.ids) // window * window].reshape(-1, window)
        print(f"ner-mtl pretrain: {(own := ours(options)):.0f}", flush=True)
        for name, rows in ("padded", passages.every(1)), ("packed", packed):
            theirs = trainer(options, tokenizer, passages, rows)
            print(f"Trainer, {name}: {theirs:.0f}; ours is {own / theirs:.2f} times that", flush=True)


if __name__ == "__main__":
    main()
