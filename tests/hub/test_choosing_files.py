"""Which files a scan reads: all of the split, of one commit, or an error that says why not."""

import duckdb
import pytest

from support.hub import EXPORT_BRANCH, Reply, as_json
from support.hub_data import exported, shard

PARTIAL = exported(shard(1), folder="default/partial-train")
CSV = {"train.csv": b"id\n1\n2\n"}


def test_a_split_over_several_folders_and_pages(hub, ids):
    export = exported(shard(-1), folder="default/train_extra")
    for part in range(12):
        export |= exported(shard(2 * part), shard(2 * part + 1), folder=f"default/train-part{part}")
    hub.add("o/d", CSV, export)
    hub.page_size = 5
    assert ids() == list(range(24))


def test_configs_and_splits(hub, ids):
    folders = ["en/train", "en/test", "en US+1/train"]
    dataset = hub.add("o/d", CSV, {f"{folder}/0000.parquet": shard(number) for number, folder in enumerate(folders)})

    assert ids("config := 'en'") == [0]
    assert ids("config := 'en', split := 'test'") == ids("'en', 'test'") == [1]
    assert ids("'en US+1'") == [2]
    for options, message in [
        ("", "several configs.*'en', 'en US\\+1'"),
        ("config := 'fr'", "no config 'fr'. Its configs are 'en', 'en US\\+1'"),
        ("'en', 'dev'", "no split 'dev'. Its splits are 'test', 'train'"),
        ("'en', config := 'en'", "config twice"),
    ]:
        with pytest.raises(duckdb.InvalidInputException, match=message):
            ids(options)
    dataset.card = {"configs": [{"config_name": "en"}, {"config_name": "en US+1", "default": True}]}
    assert ids() == [2]


def test_a_single_config_needs_no_name_unless_another_is_pending(hub, ids):
    dataset = hub.add("o/d", CSV, exported(shard(1), folder="plain_text/train"))
    assert ids() == [1]
    dataset.pending_configs = ("other",)
    with pytest.raises(duckdb.InvalidInputException, match="several configs"):
        ids()
    with pytest.raises(duckdb.Error, match="not converted it to Parquet yet"):
        ids("config := 'other'")


@pytest.mark.parametrize("has_viewer", [True, False])
def test_a_partial_export_is_never_read_silently(con, hub, ids, has_viewer):
    if not has_viewer:
        con.execute("RESET huggingface_viewer_endpoint")
    hub.add("o/d", CSV, PARTIAL)
    with pytest.raises(duckdb.InvalidInputException, match=r"is partial.*\.csv, not Parquet.*allow_partial := true"):
        ids()
    assert ids("allow_partial := true") == [1]

    hub.add("o/d", {"train.parquet": shard(1, 2)}, PARTIAL)
    assert ids() == ids("allow_partial := true") == [1, 2]
    assert bool(hub.sent_to("viewer")) == has_viewer


def test_the_viewer_alone_can_mark_an_export_partial(hub, ids):
    hub.add("o/d", CSV, exported(shard(1)))
    answer = {"parquet_files": [{"config": "default", "split": "train", "url": "0000.parquet"}], "partial": True}
    hub.intercept = lambda request: as_json(answer) if request.origin == "viewer" else None
    with pytest.raises(duckdb.InvalidInputException, match="is partial"):
        ids()


def card(**config):
    return {"configs": [{"config_name": "only", **config}]}


# The card, the files of the split in order, and other files.
OWN_LAYOUTS = {
    "shards": (
        {},
        ["data/train-00000-of-00002-ab12.parquet", "data/train-00001-of-00002-cd34.parquet"],
        ["data/train_b-00000-of-00001.parquet"],
    ),
    "folders": ({}, ["train/y/z.parquet", "a/training/x.parquet"], ["test/train.parquet", "constraints/x.parquet"]),
    "file names": ({}, ["x/train_2.parquet", "my-train.parquet"], ["test.parquet", "trainer.parquet"]),
    "no hint": (
        {},
        ["a [1] #%.parquet", "k=v/b.parquet"],
        ["logo.png", "test_it.py", ".cache/c.parquet", "__MACOSX/d.parquet"],
    ),
    "other extensions": (
        {},
        ["a.parquet", "b.parquet.gzip", "c.geoparquet", "d.snappy.parquet"],
        ["a.parquet.md5", "a.parquet.json"],
    ),
    "one pattern": (card(data_files="en/*.parquet"), ["en/a.parquet"], ["en/deep/b.parquet", "fr/a.parquet"]),
    "patterns by split": (
        card(
            data_files=[
                {"split": "train", "path": ["z/**", "./a/*/t-*", "z/1.parquet"]},
                {"split": "test", "path": "a/*"},
            ]
        ),
        ["z/1.parquet", "z/deep/2.parquet", "a/b/t-1.parquet"],
        ["a/t-2.parquet"],
    ),
    "a config named twice": (
        {"configs": [{"config_name": "c", "data_files": "a.parquet"}, {"config_name": "c", "data_files": "b.parquet"}]},
        ["b.parquet"],
        ["a.parquet"],
    ),
    "data_dir": (card(data_dir="v1"), ["v1/train.parquet"], ["v1/test.parquet", "v2/train.parquet"]),
}


@pytest.mark.parametrize("layout", OWN_LAYOUTS)
def test_the_repositorys_own_files(con, hub, layout):
    its_card, wanted, others = OWN_LAYOUTS[layout]
    hub.add("o/d", {path: shard(number) for number, path in enumerate(wanted + others)}, card=its_card)
    hub.page_size = 2
    assert con.execute("FROM read_huggingface('o/d')").fetchall() == [(number,) for number in range(len(wanted))]


@pytest.mark.parametrize(
    ("its_card", "files", "options", "message"),
    [
        (card(data_files=["a.parquet", "b.parquet"]), ["a.parquet"], "", "names 'b.parquet', which is not in"),
        (card(data_files="*", filters=[["id", "=", 1]]), ["a.parquet"], "", "filters the rows"),
        ({}, ["a.parquet", ".huggingface.yaml"], "", "'.huggingface.yaml' decides"),
        ({}, ["metadata.parquet", "cat.jpg"], "", r"\.jpg, not Parquet"),
        ({}, ["index.parquet", "a.jsonl", "b.jsonl.gz"], "", r"\.jsonl, not Parquet"),
        ({}, ["test.parquet", "dev.parquet"], "", "Its splits are 'test', 'validation'"),
        ({}, ["a.parquet"], "config := 'en'", "Its configs are 'default'"),
        ({}, [], "", "not converted it to Parquet yet.*no data files"),
    ],
)
def test_own_files_that_will_not_do(hub, ids, its_card, files, options, message):
    hub.add("o/d", dict.fromkeys(files, shard(1)), card=its_card)
    with pytest.raises(duckdb.Error, match=message):
        ids(options)


@pytest.mark.parametrize("selection", [{"filters": [["id", "=", 1]]}, {"columns": ["id"]}])
def test_the_copied_export_of_filtered_parquet_files_is_not_taken_for_the_split(hub, ids, selection):
    export = exported(shard(1, 2), folder="only/train")
    hub.add("o/d", {"a.parquet": shard(1, 2)}, export, card=card(data_files="*", **selection))
    with pytest.raises(duckdb.NotImplementedException, match=f"filters the rows.*revision := '{EXPORT_BRANCH}'"):
        ids()
    assert ids(f"revision := '{EXPORT_BRANCH}'") == [1, 2]

    hub.add("o/d", CSV, export, card=card(data_files="*", **selection))
    assert ids() == [1, 2]


def test_revisions(hub, ids):
    dataset = hub.add("o/d", {"train.parquet": shard(1)}, exported(shard(1)))
    first = dataset.refs["main"]
    dataset.commit({"train.parquet": shard(1, 2)})
    dataset.commit({"train.parquet": shard(3)}, "refs/pr/1")

    assert ids() == [1, 2]  # The export lags behind.
    assert ids(f"revision := '{first}'") == ids(f"revision := '{EXPORT_BRANCH}'") == [1]
    assert ids("revision := 'refs/pr/1'") == [3]
    for revision in ["nope", "..", ""]:
        with pytest.raises(duckdb.IOException, match=f"no revision '{revision}'"):
            ids(f"revision := '{revision}'")


def test_an_export_of_an_older_commit_is_read_only_on_request(hub, ids):
    dataset = hub.add("o/d", CSV, exported(shard(1, 2)))
    dataset.commit({"train.csv": b"id\n1\n2\n3\n"})
    with pytest.raises(duckdb.Error, match=f"revision := '{dataset.exported_commit}' reads that"):
        ids()
    assert ids(f"revision := '{dataset.exported_commit}'") == [1, 2]


def test_without_a_viewer_an_export_that_lags_is_known_by_its_date(con, hub, ids):
    con.execute("RESET huggingface_viewer_endpoint")
    dataset = hub.add("o/d", CSV, exported(shard(1, 2)))
    assert ids() == [1, 2]
    dataset.commit({"train.csv": b"id\n1\n2\n3\n"})
    with pytest.raises(duckdb.Error, match=f"older than its last commit; revision := '{EXPORT_BRANCH}'"):
        ids()
    assert ids(f"revision := '{EXPORT_BRANCH}'") == [1, 2]


@pytest.mark.parametrize("meanwhile", [[shard(1)], [shard(7, 8, 9), shard(2)]], ids=["fewer", "mixed"])
def test_an_export_that_is_being_replaced_is_not_read(hub, ids, meanwhile):
    dataset = hub.add("o/d", CSV, exported(shard(1), shard(2)))

    def start_replacing(request):
        if "/revision/refs" in request.path:
            dataset.export(exported(*meanwhile))

    hub.intercept = start_replacing
    with pytest.raises(duckdb.Error, match="is replacing its Parquet export"):
        ids()


def test_one_scan_sees_one_commit(con, hub):
    dataset = hub.add("o/d", CSV, exported(shard(1), shard(2), shard(3)))

    def move_the_branch(request):
        if request.origin == "cdn":
            dataset.export(exported(shard(7), shard(8), shard(9)))

    hub.intercept = move_the_branch
    assert con.execute("FROM read_huggingface('o/d')").fetchall() == [(1,), (2,), (3,)]


def test_a_prepared_statement_sees_a_new_commit(con, hub):
    dataset = hub.add("o/d", CSV, exported(shard(1)))
    con.execute("PREPARE everything AS FROM read_huggingface('o/d')")
    assert con.execute("EXECUTE everything").fetchall() == [(1,)]
    dataset.export(exported(shard(2)))
    assert con.execute("EXECUTE everything").fetchall() == [(2,)]


def test_a_renamed_dataset(hub, ids):
    hub.add("o/new", CSV, exported(shard(1)))
    hub.renamed["o/d"] = "o/new"
    assert ids() == [1]


def test_own_files_are_read_while_the_viewer_is_down(hub, ids):
    hub.add("o/d", {"train.parquet": shard(1)})
    hub.intercept = lambda request: Reply(200, b"{}", drop_after=0) if request.origin == "viewer" else None
    assert ids() == [1]


@pytest.mark.parametrize("body", [b"<html>", b"[]", b'{"sha": "../x"}', b"[" * 100_000], ids=range(4))
def test_a_server_that_is_no_hub(hub, ids, body):
    hub.intercept = lambda request: Reply(200, body)
    with pytest.raises(duckdb.InvalidInputException, match="check the endpoint"):
        ids()


@pytest.mark.parametrize("name", ["", "a/b/c", "../b", "a/b?x=1", "hf://datasets/a/b", "a/", "a b/c"])
def test_a_bad_name_sends_no_request(con, hub, name):
    with pytest.raises(duckdb.InvalidInputException, match="owner/name"):
        con.execute("FROM read_huggingface(?)", [name])
    assert not hub.requests
