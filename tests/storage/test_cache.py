from gitvec.storage import cache
from gitvec.storage.cache import KeyValueCache


def test_values_outlast_a_run_and_keys_are_not_stored():
    with KeyValueCache("test", 2**20) as first:
        first.put_many({"private \ud800": b"one", "empty": b""})
    with KeyValueCache("test", 2**20) as second:
        assert [second.get(key) for key in ("private \ud800", "empty", "other")] == [b"one", b"", None]
        assert second.known(["empty", "other"]) == {"empty"}
    assert b"private" not in second.path.read_bytes()


def test_a_full_cache_drops_what_has_gone_unused_longest(monkeypatch):
    with KeyValueCache("test", 200_000) as values:
        for day in range(40):
            monkeypatch.setattr(cache, "_today", lambda day=day: day)
            values.put(str(day), bytes(10_000))
            assert values.get("0")
        assert values.known(["0", "1", "39"]) == {"0", "39"}
    assert values.path.stat().st_size < 250_000


def test_a_damaged_cache_holds_nothing_and_the_next_run_starts_anew():
    with KeyValueCache("test", 2**20) as values:
        values.put("key", b"old")
    values.path.write_bytes(values.path.read_bytes()[:-100])
    for expected in (None, b"new"):
        with KeyValueCache("test", 2**20) as values:
            values.put("key", b"new")
            assert values.get("key") == expected


def test_a_cache_without_a_folder_is_no_error(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    with KeyValueCache("test", 2**20) as values:
        values.put("key", b"value")
        assert (values.get("key"), values.known(["key"])) == (None, set())
