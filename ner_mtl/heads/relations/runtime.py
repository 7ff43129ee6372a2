"""The relation head on ONNX Runtime."""

from numpy.typing import NDArray

from ner_mtl.heads.relations.pairs import Candidates, Links, PairInputs
from ner_mtl.heads.runtime import Encoded
from ner_mtl.heads.spans import Floats, Integers, Mentions
from ner_mtl.runtime.folder import ModelFolder


class RelationRuntime:
    def __init__(self, folder: ModelFolder, task: str, threads: int) -> None:
        self._tags, self._graph = folder.tasks[task], folder.head_session(task, "relations", threads)
        assert self._tags.relations
        self.labels = self._tags.relations.labels
        classes = self._graph.get_outputs()[0].shape[1]  # a name, if the graph does not say
        if isinstance(classes, int) and classes != 1 + len(self.labels):
            raise ValueError(f"the relation head of {task} does not fit its labels")

    def _classify(self, *arguments: NDArray) -> Floats:
        inputs = dict(zip(("states", "summaries", *PairInputs._fields), arguments, strict=True))
        return self._graph.run(None, {used.name: inputs[used.name] for used in self._graph.get_inputs()})[0]

    def links(self, mentions: Mentions, encoded: Encoded, sentence_ends: Integers) -> Links:
        candidates = Candidates(self._tags, mentions, sentence_ends, encoded.lengths.cumsum())
        return candidates.links(self._classify, encoded.states, encoded.summaries)
