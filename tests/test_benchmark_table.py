from benchmarks import table
from benchmarks.clock import Measure

OURS = {"Read": Measure(0.5, 0.2, 100, [1.0, 2.0]), "Back up": Measure(2, None, 50)}


def test_each_ratio_is_against_the_peer_that_is_fastest_at_it():
    peers = {
        "cold": {"Read": Measure(1, 0.9, 70, [1.0, 2.0])},
        "warm": {"Read": Measure(9, 0.1, 300, [1.0, 2.0])},
    }
    read, back_up = table.compared("small", table.CALL, OURS, peers)
    assert read[3:] == [
        "500 ms",
        "200 ms",
        "100",
        "1.0 s cold",
        "100 ms warm",
        "300",
        "2.0 / **0.50**",
        "Same",
    ]
    assert back_up[3:7] == ["2.0 s", "once", "50", "No fair peer"]


def test_a_peer_with_another_answer_is_named():
    peers = {"off": {"Read": Measure(1, 1, 1, [1.0, 2.1])}, "short": {"Read": Measure(1, 1, 1, [1.0])}}
    assert next(table.compared("", table.CALL, OURS, peers))[-1] == "**Differs from off, short**"


def test_writing_replaces_only_what_lies_between_the_markers(tmp_path):
    page = tmp_path / "speed.md"
    page.write_text(f"Method\n{table.START}\nold\n{table.END}\nAfter\n")
    table.write_between_markers(page, "new")
    assert page.read_text() == f"Method\n{table.START}\n\nnew\n\n{table.END}\nAfter\n"
