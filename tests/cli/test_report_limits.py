"""No limit of `report` changes a result in silence."""

from support.programs import run
from support.requests import report, where
from support.traces import finish, make_trace, make_workload, op

MANY = 33_000


def busiest_objects(tmp_path, *rows):
    found = report(make_trace(tmp_path / "t", *rows, finish()))
    return [(item.get("namespace"), item["object"], item["ops"])
            for item in where(found["busiest"], by="object")]


def test_namespaces_stay_apart_however_many_there_are(tmp_path):
    rare = [op(tid, namespace=f"tenant{tid}", object="index") for tid in range(1, MANY)]
    busy = [op(MANY + n, namespace="AB"[n % 2], object="index") for n in range(1000)]
    assert sorted(busiest_objects(tmp_path, *rare, *busy)[:2]) == [
        ("A", "index", 500), ("B", "index", 500)]


def test_long_names_that_begin_alike_stay_apart(tmp_path):
    long = "x" * 300
    objects = [op(tid, object=long + "ab"[tid % 2]) for tid in range(1, 11)]
    namespaces = [op(tid, object="o", namespace=long + "ab"[tid % 2]) for tid in range(11, 17)]
    assert [ops for *_, ops in busiest_objects(tmp_path, *objects, *namespaces)] == [5, 5, 3, 3]


def test_too_many_names_and_errors_are_told(tmp_path):
    rows = [op(tid, comm=f"job{tid}", result=-tid) for tid in range(1, MANY)]
    gaps = "\n".join(report(make_trace(tmp_path / "t", *rows, finish()))["gaps"])
    assert "too many names" in gaps and "too many kinds of error" in gaps


def test_the_size_of_the_page_does_not_grow_with_the_trace(tmp_path):
    small, large = (len(run("cephtrace", "report", "--format=html",
                            make_workload(tmp_path / str(rows), "joined", rows, 2000)).stdout)
                    for rows in (30_000, 480_000))
    assert large < 1.15 * small < 200_000


def test_a_stuck_op_is_named_only_if_its_id_is_known(tmp_path):
    for client, subject in ((4119, "The oldest, 4119:1,"), (None, "The oldest")):
        stuck = op(1, client=client, state="in_flight", latency_us=9_000_000)
        found = report(make_trace(tmp_path / str(client), stuck, finish()))
        [finding] = where(found["findings"], kind="stuck")
        assert finding["detail"].startswith(f"{subject} had waited for 9.00 s")
