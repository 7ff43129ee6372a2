import json
import os
import subprocess
import sys

import pytest

from ner_mtl.data.tasks import load_tasks
from ner_mtl.training.export import load_network
from ner_mtl.training.heldout import score_documents

# The training command, with a callback that writes down what each process saw.
SCRIPT = """
import json, pathlib, sys
from lightning.pytorch import Callback
from ner_mtl.train import main

class Record(Callback):
    batches = []

    def on_train_batch_start(self, trainer, module, batch, index):
        self.batches.append((trainer.current_epoch, batch.task, [" ".join(words) for words in batch.passages]))

    def on_train_end(self, trainer, module):
        checksum = sum(weights.double().abs().sum().item() for weights in module.parameters())
        record = {"batches": self.batches, "checksum": checksum}
        record["is_locked"] = bool(list(pathlib.Path("runs").glob("*/.lock")))
        pathlib.Path(f"rank{trainer.global_rank}.json").write_text(json.dumps(record))

main([*sys.argv[1:], "--trainer.callbacks+=Record"])
"""
TORCHRUN = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0"]


@pytest.mark.parametrize("launcher", ["lightning", "torchrun"])
def test_two_processes_share_the_batches_and_score_as_one(quick_options, tiny_bert, tmp_path, launcher):
    (tmp_path / "train.py").write_text(SCRIPT)
    options = "--trainer.devices=2 --data.smoothing=1 --data.min_epoch_batches=0"
    # The tiny BERT reads letters, so its passages are several times longer.
    options += f" --data.batch_tokens={120 if launcher == 'torchrun' else 40}"
    options += " --data.lowercase=0 --data.uppercase=0 --data.swap_mentions=0 --trainer.max_epochs=2"
    launch = [*TORCHRUN, "--local-addr=127.0.0.1", "train.py", f"--encoder={tiny_bert}"]
    command = [sys.executable, *(launch if launcher == "torchrun" else ["train.py"]), *quick_options, *options.split()]
    subprocess.run(command, cwd=tmp_path, check=True, timeout=300, env=os.environ | {"OMP_NUM_THREADS": "1"})

    first, second = (json.loads((tmp_path / f"rank{rank}.json").read_text()) for rank in (0, 1))
    assert first["checksum"] == second["checksum"] and first["is_locked"]
    assert [batch[:2] for batch in first["batches"]] == [batch[:2] for batch in second["batches"]]
    for ours, theirs in zip(first["batches"], second["batches"], strict=True):
        assert not set(ours[2]) & set(theirs[2])

    (run,) = (tmp_path / "runs").iterdir()
    network, reported = load_network(run / "model"), json.loads((run / "metrics.json").read_text())["tasks"]
    for corpus in load_tasks("sample_news,sample_business,sample_pos"):
        assert score_documents(network, corpus.name, corpus.dev) == reported[corpus.name]["dev"]
        # Between them, the processes see no passage twice until the corpus has too few left to fill a step.
        batches = [texts for *place, texts in first["batches"] + second["batches"] if place == [0, corpus.name]]
        seen, step = [text for texts in batches for text in texts], 2 * len(batches[0])
        assert len(set(seen)) >= min(len(seen), len(corpus.train) // step * step) > len(corpus.train) / 2
    assert reported["sample_pos"]["dev"]["score"] > 20
