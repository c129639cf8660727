import numpy as np
import pytest
from scipy.spatial.distance import cdist

from glyphparts.search.grouped import Group, GroupedIndex, build_grouped_index, cluster
from glyphparts.search.index import Index, build_index, choose_index, measure_recall


def smooth_vectors(count):
    rng = np.random.default_rng(0)
    return (rng.normal(size=(count, 5)) @ rng.normal(size=(5, 32))).astype(np.float32)


def test_a_small_index_is_exact_and_marks_missing_neighbours():
    vectors, queries = np.split(smooth_vectors(10), [3])

    distances, rows = Index(build_index(vectors)).search(queries, 4)

    np.testing.assert_allclose(distances[:, :3], np.sort(cdist(queries, vectors)), rtol=1e-4)
    assert (rows[:, 3] == -1).all() and np.isinf(distances[:, 3]).all()


def test_a_large_index_is_compact_and_its_recall_is_measured_truly(tmp_path):
    vectors, queries = np.split(smooth_vectors(25_300), [25_000])
    build_index(vectors).tofile(tmp_path / "index")
    stored = np.memmap(tmp_path / "index", mode="r")
    index, exact = Index(stored), cdist(queries, vectors).argmin(axis=1)

    assert choose_index(len(vectors))[0].startswith("IVF") and stored.nbytes < vectors.nbytes / 2
    assert measure_recall(index, vectors) > 0.9
    index.faiss.nprobe = 1
    recall = (index.search(queries)[1][:, 0] == exact).mean()
    assert recall < 0.9 and measure_recall(index, vectors, queries) == pytest.approx(recall)


def test_a_grouped_search_stays_in_its_group():
    vectors, queries = np.split(np.uint8(128 + 10 * smooth_vectors(3100)), [3000])
    members = np.arange(3000).reshape(3, -1)
    groups = []
    for rows in members:
        centres, lists = cluster(vectors[rows], 20, seed=0)
        groups.append(Group(centres, [rows[each] for each in lists]))
    index = GroupedIndex(*build_grouped_index(vectors, groups))

    for number, rows in enumerate(members):
        lists, exact = index.lists_of(number, number + 1), cdist(queries, vectors[rows]).min(axis=1)
        distances, found = index.nearest(np.float32(queries), lists, probes=4)
        assert np.isin(found, rows).all() and np.isclose(distances, exact).mean() > 0.9
        np.testing.assert_allclose(index.nearest(np.float32(queries), lists, 20)[0], exact, 1e-6)
        held, codes = index.read(lists)
        assert sorted(held) == list(rows) and (codes == vectors[held]).all()


def test_equal_vectors_leave_no_empty_cluster():
    centres, rows = cluster(np.full((50, 32), 7, np.uint8), 8, seed=0)

    assert len(centres) == len(rows) and all(map(len, rows)) and sum(map(len, rows)) == 50
