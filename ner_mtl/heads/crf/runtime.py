"""The CRF head for tagging. It has no graph: its tag scores come with the encoder's."""

from ner_mtl.heads.lattice import Chain, Floats
from ner_mtl.heads.runtime import Encoded, TaggingRuntime
from ner_mtl.runtime.folder import ModelFolder


class CrfRuntime(TaggingRuntime):
    def __init__(self, folder: ModelFolder, task: str, threads: int) -> None:
        saved = folder.head_weights(task)
        self.weights, self._bias = saved["emissions.weight"].T, saved["emissions.bias"]
        transitions = (saved[f"crf.{name}"] for name in ("start_transitions", "transitions", "end_transitions"))
        self.chain = Chain(folder.tasks[task], *transitions)

    def tag_scores(self, encoded: Encoded) -> Floats:
        return encoded.scores + self._bias
