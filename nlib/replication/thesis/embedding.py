"""t-SNE embeddings of a training set, cached since each takes minutes, and the purity of their classes."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.neighbors import NearestNeighbors

from nlib._utils.array_cache import load_or_compute
from nlib._utils.hashing import compute_digest
from nlib.datasets.dataset import Dataset

PCA_COMPONENT_COUNT, PERPLEXITY = 50, 30
NEIGHBOR_COUNT = 10
QUANTIZATION_SCALE = 100  # coordinates are stored as int16 hundredths, far below the distance between neighbours


def load_or_compute_tsne(data: Dataset, seed: int, cache_directories: Sequence[Path]) -> np.ndarray:
    """Return the embedding [row_count, 2] of `data` for `seed`, cached in `cache_directories`."""

    def compute_tsne() -> dict[str, np.ndarray]:
        from openTSNE import TSNE
        from sklearn.decomposition import PCA

        components = PCA(PCA_COMPONENT_COUNT, random_state=seed).fit_transform(data.x / np.float32(255))
        points = np.asarray(TSNE(perplexity=PERPLEXITY, random_state=seed).fit(components))
        return {"points": np.round(QUANTIZATION_SCALE * points).astype(np.int16)}

    name = f"embeddings/{data.name}-{compute_digest(data.train_digest, PCA_COMPONENT_COUNT, PERPLEXITY)}-s{seed}.npz"
    return load_or_compute(name, cache_directories, compute_tsne)["points"] / QUANTIZATION_SCALE


def compute_purity(points: np.ndarray, labels: np.ndarray, query_count: int | None = None) -> pd.Series:
    """Return, for each class in `labels`, the fraction of its rows' nearest neighbours that have the same label.

    `points` is [row_count, dimension_count]. Only the first `query_count` rows are queried; any row may be a neighbour.
    """
    queries = np.arange(len(points))[:query_count]
    search = NearestNeighbors(n_neighbors=NEIGHBOR_COUNT + 1).fit(points)
    candidates = search.kneighbors(points[queries], return_distance=False)
    # A row is usually its own first candidate, but among duplicates it may come later, or not at all.
    self_last_order = (candidates == queries[:, None]).argsort(axis=1, stable=True)
    neighbors = np.take_along_axis(candidates, self_last_order[:, :NEIGHBOR_COUNT], axis=1)
    return pd.Series((labels[neighbors] == labels[queries, None]).mean(axis=1)).groupby(labels[queries]).mean()


def compute_embedding_purity(data: Dataset, embedding_count: int, cache_directories: Sequence[Path]) -> pd.DataFrame:
    """Return the columns dataset, class, repeat and purity for `embedding_count` embeddings of `data`."""
    rows = [
        {"dataset": data.name, "class": data.names[label], "repeat": seed, "purity": purity}
        for seed in range(embedding_count)
        for label, purity in compute_purity(load_or_compute_tsne(data, seed, cache_directories), data.y).items()
    ]
    return pd.DataFrame(rows)
