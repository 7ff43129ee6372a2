"""Refusing options that have the right type but cannot work, before any work is done."""

from math import inf
from operator import attrgetter

from ner_mtl.data.splitting.splits import FOLDS
from ner_mtl.data.tasks import parse_tasks
from ner_mtl.encoders.transformer.subwords import MIN_WINDOW
from ner_mtl.errors import NerMtlError
from ner_mtl.text.sentences import MAX_SENTENCE_TOKENS
from ner_mtl.training.options import RunOptions

_RANGES: dict[tuple[float, float], str] = {
    (0, 1): "data.smoothing data.lowercase data.uppercase data.unpunctuated data.swap_mentions optimizer.warmup "
    "data.surname_first optimizer.learning_rate optimizer.target_learning_rate optimizer.transformer_learning_rate",
    (0, 0.99): "bilstm.dropout bilstm.feature_dropout bilstm.vector_dropout transformer.dropout "
    "transformer.attention_dropout",
    (0, inf): "bilstm.case_size bilstm.char_filters bilstm.word_size transformer.frozen_layers transformer.lstm_size "
    "data.min_epoch_batches optimizer.weight_decay heads.relation_weight",
    (1, inf): "patience threads bilstm.char_size bilstm.word_width bilstm.hidden_size bilstm.layers data.batch_tokens "
    "heads.hidden_size transformer.layers",
    (1, 128): "heads.max_width heads.reach",
    (FOLDS[0], FOLDS[-1]): "folds",
    (0, MAX_SENTENCE_TOKENS): "bilstm.context transformer.context data.context",
    (MIN_WINDOW, inf): "transformer.window",
}


def check_options(options: RunOptions) -> None:
    for (low, high), keys in _RANGES.items():
        for key in keys.split():
            value = attrgetter(key)(options)
            if value is not None and not low <= value <= high:
                allowed = f"at least {low}" if high == inf else f"from {low} to {high}"
                raise NerMtlError(f"--{key} must be {allowed}, not {value}")
    if not options.tasks:
        raise NerMtlError("say what to train on, such as --tasks persons1000,factru,pos or --tasks mine=path/to/corpus")
    names = list(parse_tasks(options.tasks))
    for flag, name in [("target", options.target), *(("data.weights", name) for name in options.data.weights)]:
        if name is not None and name not in names:
            raise NerMtlError(f"--{flag} names {name!r}, which is not among the tasks: {', '.join(names)}")
    if not all(0 < weight < inf for weight in options.data.weights.values()):
        raise NerMtlError("--data.weights must be above 0; leave a task out of --tasks to skip it")
    data = options.data
    if options.transformer.frozen and any((data.swap_mentions, data.lowercase, data.uppercase, data.unpunctuated)):
        raise NerMtlError(
            "--transformer.frozen reads each passage once, so passages cannot vary: pass --data.swap_mentions 0, "
            "and no other augmentation"
        )
    bilstm = options.bilstm
    if bilstm.char_filters and not (
        0 < len(bilstm.char_kernels) <= bilstm.char_filters and min(bilstm.char_kernels) > 0
    ):
        raise NerMtlError(
            "--bilstm.char_kernels needs widths of 1 or more, and a filter for each in --bilstm.char_filters"
        )
    if options.vectors == "none" and not bilstm.char_filters:
        raise NerMtlError("with --vectors none and --bilstm.char_filters 0, the model would see nothing of a word")
