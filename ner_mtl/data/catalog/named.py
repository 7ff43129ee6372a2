"""The corpora that have a name: where they come from, and how they are read and split."""

import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ner_mtl.data.catalog.download import Source
from ner_mtl.data.catalog.sample import read_marked_entities, read_tagged_words
from ner_mtl.data.corpus import SPLITS, Split
from ner_mtl.data.formats.brat import read_brat
from ner_mtl.data.formats.conll import read_conll
from ner_mtl.data.formats.conllu import read_conllu
from ner_mtl.data.formats.factru import read_factru
from ner_mtl.data.io.reading import read_text
from ner_mtl.document import Document


@dataclass(frozen=True)
class NamedCorpus:
    reader: Callable[[Path], list[Document]]
    # Patterns for the files to read, by split. What is missing is split by `splits.complete_splits`.
    files: Mapping[Split, Sequence[str]]
    # Patterns for the other files that belong to it.
    companions: Sequence[str] = ()
    sources: Sequence[Source] = ()
    digest: str = ""
    # Where one folder holds all splits, a file's split from its name.
    split_of: Callable[[Path], Split] | None = None
    # How to get a corpus that cannot be downloaded. The folders to put it in follow this text.
    on_request: str = ""

    @property
    def patterns(self) -> list[str]:
        return [*(pattern for patterns in self.files.values() for pattern in patterns), *self.companions]


def _archive(repository: str, commit: str, folder: str) -> Source:
    return Source(f"https://github.com/{repository}/archive/{commit}.zip", folder)


def _files(repository: str, commit: str, *paths: str) -> list[Source]:
    return [Source(f"https://raw.githubusercontent.com/{repository}/{commit}/{path}") for path in paths]


def _brat_folders(source: Source, digest: str) -> NamedCorpus:
    return NamedCorpus(read_brat, {split: [f"{split}/*.ann"] for split in SPLITS}, ["*/*.txt"], [source], digest)


def _persons_split(path: Path) -> Split:
    checksum = zlib.crc32(path.name.encode())
    return "test" if checksum % 5 == 0 else "dev" if checksum % 10 == 1 else "train"


def _mspt_split(path: Path) -> Split:
    lists = {split: read_text(path.parents[1] / f"ner-{split}-fnames.txt").split() for split in SPLITS[1:]}
    return next((split for split, names in lists.items() if path.stem in names), "train")


_UD = "UniversalDependencies/UD_Russian-"
_GSD = "ru_gsd-ud-dev.conllu", "ru_gsd-ud-test.conllu"
_TAIGA = "ru_taiga-ud-dev.conllu", "ru_taiga-ud-test.conllu"
_PUD = "ru_pud-ud-test.conllu"

CORPORA = {
    "gareev": NamedCorpus(
        read_conll,
        {"train": ["**/*.iob"]},
        on_request="Gareev's corpus is not here, and cannot be downloaded: its authors send it on request.\n"
        "  To get it: write to Rinat Gareev; his address is at https://github.com/natasha/corus, under Gareev.\n"
        "  Unpack rus-ner-news-corpus.iob.tar.gz",
    ),
    "persons1000": NamedCorpus(
        read_brat,
        {"train": ["*.ann"]},
        ["*.txt"],
        [Source("http://www.labinform.ru/pub/named_entities/collection5.zip", "Collection5")],
        "0064fb59430df378d3188082770707dfa39554d08217e82b012b781e3eb57355",
        _persons_split,
    ),
    "factru": NamedCorpus(
        read_factru,
        {"train": ["devset/*.objects"], "test": ["testset/*.objects"]},
        ["*set/book_*.txt", "*set/*.spans", "*set/*.tokens"],
        [_archive("dialogue-evaluation/factRuEval-2016", "dfe96237fce79fde13b2021d1938587e4ea3042e", "*")],
        "8e44777e954a69709af6ae04918ecb2fad2f8fd866ad53cf95a49af7ae9e201a",
    ),
    "pos": NamedCorpus(
        read_conllu,
        {"train": [_PUD, *_TAIGA], "dev": _GSD[:1], "test": _GSD[1:]},
        sources=[
            *_files(f"{_UD}GSD", "5400f2fd7264b7699727bb61b09f53841899df26", *_GSD),
            *_files(f"{_UD}Taiga", "3c64a056edcd5c6e2c29b3724d973729c354e016", *_TAIGA),
            *_files(f"{_UD}PUD", "da5b3816eeaa24283c1d81a48bb1de4d062fc5d5", _PUD),
        ],
        digest="1515dd1c50046ad5efdbea22cbe2e285f4349f167fc465a6890432a49cbebcff",
    ),
    "nerel": _brat_folders(
        _archive("nerel-ds/NEREL", "8f07d3e410f322d5dbf6b68b13fbf4a4aa077fe9", "*/NEREL-v1.1"),
        "b15e1b26666fe507ce9bc97b61106ebc37f652798ba008b8af0029dc0379d35c",
    ),
    "nerel_bio": _brat_folders(
        _archive("nerel-ds/NEREL-BIO", "a7d0d16043850166a4e378190e53968fc4a2ab72", "*/nerel-bio-v1.0"),
        "bfc2f60ebd6b9fe2e9c41c1109e12bbc6b94120e5d88611028bb20b3ffb48cdd",
    ),
    "mspt": NamedCorpus(
        read_brat,
        {"train": ["data/*.ann"]},
        ["data/*.txt", "ner-*-fnames.txt"],
        [_archive("olivettigroup/annotated-materials-syntheses", "dd6abd1774c8c573fa99ef937ee2c44301e021cc", "*")],
        "7338ff378d2c679f2606e0e56e907823b184e9b1b28b878b66221b95d33d47a4",
        _mspt_split,
    ),
    "ranis_ja": NamedCorpus(
        read_brat,
        {"train": ["dev2/*.ann", "goldstandard-v2/dev/*.ann"], "test": ["goldstandard-v2/test/*.ann"]},
        ["dev2/*.txt", "goldstandard-v2/*/*.txt"],
        [_archive("mynlp/ranis", "5705d4454377638a02ac51ced7993b84e32849bd", "*/JA/data")],
        "d7649346c05fa7078512b667356565010422fa351fe16af59493d29116dee7b1",
    ),
    "wikiner": NamedCorpus(
        read_conll,
        {split: [f"{split}.txt"] for split in SPLITS},
        sources=_files(
            "UKPLab/linspector",
            "46a7cca6ad34dc673feb47c4d452f1248d5e635b",
            *(f"extrinsic/data/ner/ru/{split}.txt" for split in SPLITS),
        ),
        digest="edeba5c91c40c4abf75a1a9d7e3d3ff7f847e1861b0dbb79150e559e72118aaa",
    ),
}

SAMPLES = {
    "sample_news": NamedCorpus(read_marked_entities, {"train": ["news.txt"]}),
    "sample_business": NamedCorpus(read_marked_entities, {"train": ["business.txt"]}),
    "sample_pos": NamedCorpus(read_tagged_words, {"train": ["pos.txt"]}),
}
