"""Table 3 of Mazitov et al.: single-task, multi-task, and multi-task with POS. Run it again to resume."""

import argparse
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ner_mtl.data.tasks import load_tasks
from ner_mtl.errors import NerMtlError
from ner_mtl.recipes.tables import as_markdown

CONFIG = Path(__file__).parent.parent / "configs" / "paper.yaml"
CORPORA = ("gareev", "persons1000", "factru")
# Precision, recall and F1 as printed in the paper, for each corpus in turn.
PAPER = {
    "single-task": ((75.89, 84.70, 80.05), (97.33, 97.36, 97.34), (46.83, 36.50, 41.02)),
    "multi-task": ((87.70, 88.39, 88.04), (99.39, 99.60, 99.49), (73.04, 64.18, 67.75)),
    "multi-task+pos": ((89.37, 86.54, 87.94), (98.50, 98.30, 98.40), (73.89, 61.42, 67.12)),
}


def available_corpora() -> list[str]:
    try:
        load_tasks("gareev")
    except NerMtlError as error:
        print(f"The Gareev column stays empty. {error}", file=sys.stderr)
        return list(CORPORA[1:])
    return list(CORPORA)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to the training command.")
    parser.add_argument("--output", type=Path, default=Path("runs/table3"))
    parser.add_argument("--jobs", type=int, default=2, help="runs at a time, on one thread each")
    arguments, training_options = parser.parse_known_args()
    corpora = available_corpora()

    def train(cell: tuple[str, str]) -> list[float]:
        mode, target = cell
        tasks = {"single-task": [target], "multi-task": corpora, "multi-task+pos": [*corpora, "pos"]}[mode]
        folder = arguments.output / f"{mode}-{target}"
        options = ["--config", CONFIG, "--tasks", ",".join(tasks), "--target", target, "--output", folder]
        command = [sys.executable, "-m", "ner_mtl.train", *options, "--resume", "--threads=1", *training_options]
        subprocess.run(command, check=True, stdout=sys.stderr)
        exact = json.loads((folder / "metrics.json").read_text(encoding="utf-8"))["tasks"][target]["test"]["exact"]
        return [exact["precision"], exact["recall"], exact["f1"]]

    cells = [(mode, target) for mode in PAPER for target in corpora]
    with ThreadPoolExecutor(arguments.jobs) as pool:
        ours = dict(zip(cells, pool.map(train, cells), strict=True))
    rows = [
        [mode, source, *(" / ".join(f"{figure:.2f}" for figure in cell) for cell in row)]
        for mode, theirs in PAPER.items()
        for source, row in (("paper", theirs), ("ours", [ours.get((mode, corpus), ()) for corpus in CORPORA]))
    ]
    print(as_markdown(["P / R / F1", "", *CORPORA], rows))


if __name__ == "__main__":
    main()
