"""The entity extractor of the translated-text paper: one hidden layer, and a softmax over each word's tags."""

from torch import nn

from ner_mtl.heads.base import TaggingHead
from ner_mtl.heads.options import HeadConfig
from ner_mtl.tags import TagSet


class MlpHead(TaggingHead):
    def __init__(self, input_size: int, tags: TagSet, config: HeadConfig) -> None:
        super().__init__(input_size, tags, config)
        size = config.hidden_size
        self.emissions = nn.Sequential(nn.Linear(input_size, size), nn.ReLU(), nn.Linear(size, len(tags)))
