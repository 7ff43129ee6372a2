"""Training tokens a second, ours beside Flair's word + character BiLSTM-CRF of the same size.

Flair needs an older transformers than ner_mtl, so it runs from an environment of its own:

    python -m venv flair-env && flair-env/bin/pip install flair gensim
    python experiments/training_speed.py --flair-python flair-env/bin/python
"""

import argparse
import json
import random
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ner_mtl.recipes.tables import as_markdown
from ner_mtl.training.config import resolve_options
from ner_mtl.training.run import Training


def flair_job(task: str, sentences: int, threads: int, folder: Path) -> None:
    """Flair gets a random sample of our own training sentences, with our vectors, sizes and batch size."""
    config = resolve_options({"tasks": task, "bilstm.context": 0})
    options, run = config.options, Training(config.options, config.entries())
    data, vectors = run.data.tasks[task], run.network.encoder.features.vectors
    sample = random.Random(1).sample(data.passages, sentences)
    known = sorted({word.lower() for passage in sample for word in passage.words} & set(vectors.words))
    np.save(folder / "vectors.npy", vectors.vectors(vectors.rows(known)))
    job = {
        **asdict(options.sections["bilstm"]),
        "sentences": [(passage.words, passage.spans) for passage in sample],
        "known_words": known,
        "batch_size": round(options.data.batch_tokens / data.lengths.mean()),
        "threads": threads,
    }
    (folder / "job.json").write_text(json.dumps(job), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--flair-python", required=True)
    parser.add_argument("--task", default="persons1000")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--flair-sentences", type=int, default=1500)
    arguments = parser.parse_args()
    rows = []
    for threads in arguments.threads:
        with TemporaryDirectory() as scratch:
            folder = Path(scratch)
            flair_job(arguments.task, arguments.flair_sentences, threads, folder)
            flair = [arguments.flair_python, Path(__file__).with_name("flair_training.py"), folder]
            subprocess.run(flair, check=True, stdout=subprocess.DEVNULL)
            options = f"--tasks {arguments.task} --threads {threads} --test false --trainer.max_epochs 2"
            ours = [sys.executable, "-m", "ner_mtl.train", *options.split(), "--output", folder / "run"]
            subprocess.run([*ours, "--trainer.accelerator", "cpu"], check=True, stdout=subprocess.DEVNULL)
            results = [json.loads((folder / name).read_text()) for name in ("run/metrics.json", "flair.json")]
        our_speed, flair_speed = (result["training_tokens"] / result["training_seconds"] for result in results)
        rows.append([str(threads), f"{our_speed:,.0f}", f"{flair_speed:,.0f}", f"{our_speed / flair_speed:.1f}x"])
    print(as_markdown(["Threads", "ner_mtl, tokens/s", "Flair, tokens/s", "Ratio"], rows))


if __name__ == "__main__":
    main()
