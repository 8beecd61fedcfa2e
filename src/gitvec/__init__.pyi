# The public API. lazy_loader reads this file, and imports each name on first use.
from .commits.embed import embed_commits as embed_commits
from .commits.explain import DiffLine as DiffLine
from .commits.explain import Explanation as Explanation
from .commits.explain import explain as explain
from .commits.records import Evidence as Evidence
from .commits.records import ScanRecord as ScanRecord
from .commits.records import UnreadFile as UnreadFile
from .commits.scan import scan as scan
from .errors import GitvecError as GitvecError
from .errors import Reason as Reason
from .model.embeddings import Embeddings as Embeddings
from .model.forward import Model as Model
from .model.forward import load_model as load_model
from .model.settings import Architecture as Architecture
from .model.words import has_security_words as has_security_words
from .repos.c2v import ContextCounts as ContextCounts
from .repos.c2v import write_contexts as write_contexts
from .repos.embed import embed_functions as embed_functions
from .syntax.miner import Extraction as Extraction
from .training.commit_datasets import dataset_commits as dataset_commits
from .training.commit_datasets import dataset_messages as dataset_messages
from .training.dataset import Dataset as Dataset
from .training.evaluate import Result as Result
from .training.evaluate import Run as Run
from .training.evaluate import evaluate as evaluate
from .training.jira import dataset_jira as dataset_jira
from .training.methods import dataset_methods as dataset_methods
from .training.sources import project_name as project_name
from .training.train import train as train

__version__: str
