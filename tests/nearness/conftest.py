import pytest

from foldframe.planning.nearness import members, points, search, sets, vectors


@pytest.fixture(params=["as it is", "in small tiles", "with few pairs kept"])
def searching(request, monkeypatch):
    """Takes a small table down the paths of a large one."""
    if request.param == "as it is":
        return
    for space in (points.Scatter, vectors.Vectors):
        monkeypatch.setattr(space, "_tile", (37, 53))
    monkeypatch.setattr(sets, "_TILE", 32)
    monkeypatch.setattr(members, "_MOST_SET_BITS", 3)
    monkeypatch.setattr(members, "_ALWAYS_KEPT", 0)
    # Most tokens then share a bucket, and few sets are counted.
    monkeypatch.setattr(members, "_BUCKET_BITS", (5, 5))
    monkeypatch.setattr(members, "_TOKENS_AT_ONCE", 16)
    monkeypatch.setattr(members, "_COMPARED_AT_ONCE", 4_000)
    monkeypatch.setattr(sets, "_PREFIXES_AT_ONCE", 500)
    monkeypatch.setattr(sets, "_SHORT_SET", 0)
    monkeypatch.setattr(points, "_QUERIES_AT_ONCE", 5)
    monkeypatch.setattr(vectors, "_SAMPLED", 40)
    if request.param == "with few pairs kept":
        monkeypatch.setattr(search, "_KEPT_EACH", 0)
        monkeypatch.setattr(search, "_KEPT_SPARE", 10)
    else:
        monkeypatch.setattr(sets, "_MOST_DENSE_TOKENS", 0)
