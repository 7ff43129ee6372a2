"""One shared encoder, and one head a task."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn

from ner_mtl._internal.registry import resolved
from ner_mtl.document import Language
from ner_mtl.encoders.base import Encoder
from ner_mtl.heads.base import Head
from ner_mtl.heads.options import HeadConfig
from ner_mtl.heads.registry import HEADS
from ner_mtl.heads.relations.module import RelationHead
from ner_mtl.heads.relations.structure import structure_sizes
from ner_mtl.tags import RelationSet, TagSet


class Network(nn.Module):
    def __init__(self, encoder: Encoder, tasks: dict[str, TagSet], language: Language = "general") -> None:
        super().__init__()
        self.encoder, self.language = encoder, language
        self.heads: dict[str, Head] = {}
        # A list, as a ModuleDict refuses task names such as "items" and "type".
        self.head_list = nn.ModuleList()
        for name, tags in tasks.items():
            self.add_task(name, tags)

    def add_task(self, name: str, tags: TagSet, config: Any = None, relation_config: HeadConfig | None = None) -> None:
        kind = HEADS[tags.head]
        self.heads[name] = resolved(kind.module)(self.encoder.output_size, tags, config or kind.options())
        self.head_list.append(self.heads[name])
        if tags.relations:
            self.add_relations(name, tags.relations, relation_config or HeadConfig())

    def add_relations(self, task: str, relations: RelationSet, config: HeadConfig) -> None:
        head = self.heads[task]
        head.tags = replace(head.tags, relations=relations)
        head.relations = RelationHead(self.encoder.output_size, head.tags, config)

    def add_labels(self, task: str, labels: Sequence[str]) -> None:
        """A new label's weights start as the mean of the old ones', so it changes no answer yet."""
        old, place = self.heads[task], list(self.heads).index(task)
        tags = replace(old.tags, labels=(*old.tags.labels, *labels))
        self.add_task(task, tags, old.config, old.relations.config if old.relations else None)
        self.head_list[place], new = self.head_list.pop(-1), self.heads[task]
        weights, new.fold = old.state_dict(), old.fold
        if old.relations and old.relations.config.pair_structure:
            # Two stretches of this table have a row for each label.
            parts = list(weights["relations.structure.weight"].split(structure_sizes(old.tags)))
            parts[1:3] = (nn.functional.pad(part, (0, 0, 0, len(labels))) for part in parts[1:3])
            weights["relations.structure.weight"] = torch.cat(parts)
        for name, wanted in new.state_dict().items():
            for axis, size in enumerate(wanted.shape):
                mean = weights[name].mean(axis, keepdim=True)
                weights[name] = torch.cat([weights[name], *[mean] * (size - weights[name].shape[axis])], axis)
        new.load_state_dict(weights)

    def add_type_pairs(self, task: str, type_pairs: Iterable[tuple[str, str]]) -> None:
        """Let a trained relation head pair more types of entity. Their embeddings start at zero."""
        head = self.heads[task]
        assert head.relations and head.tags.relations
        known = head.tags.relations.type_pairs
        new = tuple(sorted(set(type_pairs) - set(known)))
        head.tags = replace(head.tags, relations=head.tags.relations._replace(type_pairs=new + known))
        if head.relations.config.pair_structure:  # type pairs are the table's first rows
            table = nn.functional.pad(head.relations.structure.weight.detach(), (0, 0, len(new), 0))
            head.relations.structure = nn.Embedding.from_pretrained(table, freeze=False)

    def forward(self, passages: Sequence[Sequence[str]]) -> Tensor:
        """What the heads read: [T words, B passages, size]."""
        return self.encoder.read(passages)
