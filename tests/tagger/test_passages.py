from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from sessionlens_common.analyser import Setting, Spoken, windows
from sessionlens_tagger.passages import Cutter, Passage, awaits_context, passage
from sessionlens_tagger.specs import NetworkSpec

OPEN, CLOSE = 1000, 1001


def cutter(window: int) -> Cutter:
    """Reads the word "7" as token 7."""
    tokenizer = Tokenizer(models.WordLevel({str(n): n for n in range(1002)} | {"a": 1002}, "a"))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer.post_processor = processors.BertProcessing(("1001", CLOSE), ("1000", OPEN))
    return Cutter(tokenizer, NetworkSpec(heads=[], window=window, context_window=2))


@settings(deadline=None, derandomize=True)
@given(st.integers(0, 300), st.integers(4, 40))
def test_every_short_run_of_words_is_whole_in_some_piece(length, window):
    pieces = cutter(window).cut(Passage(" ".join(map(str, range(length)))))
    bodies = [set(piece.ids[piece.start + 1 : piece.end - 1]) for piece in pieces]
    assert all(len(body) <= window for body in bodies)
    for start in range(length):
        run = set(range(start, min(length, start + window // 4 + 1)))
        assert any(run <= body for body in bodies)


def test_context_keeps_the_words_nearest_the_turn():
    [piece] = cutter(8).cut(Passage("5 6", before="1 2 3", after="7 8 9"))
    assert piece.ids == [OPEN, 2, 3, CLOSE, 5, 6, CLOSE, 7, 8, CLOSE]
    assert piece.ids[piece.start : piece.end] == [CLOSE, 5, 6, CLOSE]


def test_each_context_picks_its_own_neighbours():
    who = ["therapist", "client", "therapist", "client", "therapist"]
    turns = [Spoken(at, speaker, str(at)) for at, speaker in enumerate(who)]
    middle, last = windows(Setting(), turns, 4, 4)[2::2]
    assert passage(middle, "none") == Passage("2")
    assert passage(middle, "previous-client") == Passage("2", "1")
    assert passage(middle, "therapist-both-sides") == Passage("2", "0", "4")
    assert not awaits_context(middle, "therapist-both-sides")
    assert awaits_context(last, "therapist-both-sides")
    assert not awaits_context(last, "previous-client")
