from .data.conversion import (
    from_dataset as from_dataset,
    from_docbin as from_docbin,
    to_dataset as to_dataset,
    to_docbin as to_docbin,
)
from .data.corpus_files import read_corpus as read_corpus, read_splits as read_splits, write_corpus as write_corpus
from .data.formats.registry import CorpusFormat as CorpusFormat, register_format as register_format
from .data.inspection import Inspection as Inspection, inspect_corpora as inspect_corpora
from .data.options import ReadOptions as ReadOptions
from .data.raw_text import TextOptions as TextOptions
from .data.task_spec import Task as Task
from .data.tasks import CorpusOnRequestError as CorpusOnRequestError
from .document import Document as Document, Relation as Relation, Span as Span
from .encoders.base import Encoder as Encoder, EncoderSetup as EncoderSetup
from .encoders.registry import EncoderKind as EncoderKind, register_encoder as register_encoder
from .encoders.runtime import EncoderRuntime as EncoderRuntime
from .errors import InputError as InputError, NerMtlError as NerMtlError
from .evaluation.api import evaluate as evaluate
from .evaluation.factru import write_factru_answers as write_factru_answers
from .evaluation.result import Evaluation as Evaluation
from .heads.base import Head as Head, TaggingHead as TaggingHead
from .heads.registry import HeadKind as HeadKind, register_head as register_head
from .heads.runtime import HeadRuntime as HeadRuntime
from .integrations.http.api import serve as serve
from .integrations.ray.api import ray_connection as ray_connection, tag_dataset as tag_dataset
from .normal import normalize as normalize
from .output.files import tag_files as tag_files
from .output.registry import OutputFormat as OutputFormat, register_output as register_output
from .recipes.benchmark.api import BenchmarkPlan as BenchmarkPlan, FailedRuns as FailedRuns, benchmark as benchmark
from .recipes.distill.api import DistillPlan as DistillPlan, distill as distill
from .recipes.distill.sources import TextSource as TextSource
from .recipes.pretrain.api import (
    Pretrained as Pretrained,
    StrategiesPlan as StrategiesPlan,
    compare_strategies as compare_strategies,
    pretrain as pretrain,
)
from .recipes.pretrain.options import PretrainOptions as PretrainOptions
from .evaluation.error_analysis import Mistake as Mistake
from .recipes.annotation.active_learning import select_texts as select_texts
from .recipes.annotation.label_errors import find_label_errors as find_label_errors
from .recipes.silver.api import Silver as Silver, build_vocabulary as build_vocabulary, silver as silver
from .recipes.silver.vocabulary.options import VocabularyOptions as VocabularyOptions
from .recipes.sweep.api import SweepPlan as SweepPlan, SweepReport as SweepReport, sweep as sweep
from .recipes.tables import Report as Report
from .recipes.translate.api import translate as translate
from .recipes.word2vec import train_vectors as train_vectors
from .runtime.chunks import Tokenized as Tokenized
from .runtime.folder import ModelFolder as ModelFolder
from .runtime.known_names import KnownNames as KnownNames
from .runtime.results import Doc as Doc, Entity as Entity
from .runtime.tagger import Tagger as Tagger, load as load
from .training.api import Run as Run, fit as fit
