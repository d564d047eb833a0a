"""Real models, on synthesised speech."""

import json
import subprocess

import numpy as np
import pytest

from benchmarks.speech_scores import compare
from sessionlens_asr import transcribe as transcribing
from sessionlens_asr.ear import Ear
from sessionlens_asr.transcribe import transcribe
from sessionlens_common.audio import RATE
from sessionlens_common.errors import UserError
from sessionlens_common.settings import Settings
from tests.support.speech import SCRIPT, SMALLEST, save, speak
from tests.support.stack import COMMAND, clean_environment

ROLES = [speaker for speaker, _ in SCRIPT]


@pytest.fixture(scope="module")
def ear():
    return Ear(Settings(whisper="tiny"))


def assert_heard(transcript, script=SCRIPT):
    assert [turn.speaker for turn in transcript.turns] == [speaker for speaker, _ in script]
    words, errors, heard, right = compare(script, [(t.speaker, t.text) for t in transcript.turns])
    assert errors <= 0.1 * words
    assert right == heard


@pytest.mark.parametrize(
    ("name", "codec", "rate"),
    [
        ("a.wav", "pcm_s24le", 96_000),
        ("a.WAV", "pcm_mulaw", 8_000),
        ("a.mp3", "mp3", 44_100),
        ("a.m4a", "aac", 48_000),
        ("a.flac", "flac", 22_050),
        ("a.ogg", "libopus", 48_000),
        ("a.mp4", "aac", 32_000),
        ("a.webm", "libopus", 48_000),
    ],
)
def test_each_format_gives_the_same_timed_turns(ear, tmp_path, name, codec, rate):
    spoken = speak()
    file = save(tmp_path / name, spoken.mixed, codec, rate, picture=name == "a.mp4")
    transcript = transcribe(ear, file)
    assert_heard(transcript)
    assert [turn.end for turn in transcript.turns] == pytest.approx(spoken.ends, abs=0.5)


def test_a_title_in_an_old_encoding_does_not_stop_a_recording(ear, tmp_path):
    file = save(tmp_path / "a.wav", speak().mixed)
    tagged = file.read_bytes().replace(b"Lavf", "Zoë ".encode("latin-1"), 1)
    assert tagged != file.read_bytes()
    file.write_bytes(tagged)
    assert_heard(transcribe(ear, file))


def test_a_quick_hand_over_steals_no_words(ear, tmp_path):
    assert_heard(transcribe(ear, save(tmp_path / "a.wav", speak(gap=0).mixed)))


def test_roles_come_from_the_words_whoever_opens_and_whichever_voice(ear, tmp_path):
    spoken = speak(SCRIPT[1:], voices={"therapist": "ljspeech", "client": "john"})
    file = save(tmp_path / "a.wav", spoken.mixed)
    assert_heard(transcribe(ear, file), SCRIPT[1:])
    assert transcribe(ear, file, therapist="first").turns[0].speaker == "therapist"


def test_channels_tell_apart_two_people_who_sound_the_same(ear, tmp_path):
    lanes = speak(voices={"therapist": "john", "client": "john"}).lanes
    bleeding = lanes + 0.05 * lanes[:, ::-1]
    assert_heard(transcribe(ear, save(tmp_path / "a.wav", bleeding)))


def test_stereo_with_both_people_on_one_side_or_on_both_is_told_apart_by_voice(ear, tmp_path):
    mixed = speak().mixed
    for right in (mixed, 0 * mixed):
        assert_heard(transcribe(ear, save(tmp_path / "a.wav", np.stack([mixed, right], 1))))


def test_a_faint_recording_is_heard(ear, tmp_path):
    assert_heard(transcribe(ear, save(tmp_path / "a.wav", speak().mixed / 40)))


@pytest.mark.parametrize("seconds", [9, 13])
def test_no_word_is_lost_or_doubled_between_blocks(ear, tmp_path, monkeypatch, seconds):
    monkeypatch.setattr(transcribing, "BLOCK", seconds * RATE)
    assert_heard(transcribe(ear, save(tmp_path / "a.wav", speak().mixed)))


def test_one_voice_is_not_split_and_is_screened_as_the_clients(ear, tmp_path):
    alone = speak(voices={"therapist": "john", "client": "john"}).mixed
    transcript = transcribe(ear, save(tmp_path / "a.wav", alone))
    assert {turn.speaker for turn in transcript.turns} == {"client"}
    assert any("one voice" in reason for reason in transcript.unreliable)


def music(at):
    notes = 220 * 2 ** (np.random.default_rng(0).integers(0, 24, 80)[(2 * at).astype(int)] / 12)
    tones = sum(np.sin(2 * np.pi * n * notes * at) / n for n in (1, 1.5, 2, 3, 4))
    return 0.2 * tones * np.exp(-4 * (at % 0.5))


@pytest.mark.parametrize(
    "sound",
    [
        np.zeros_like,
        lambda at: np.random.default_rng(0).normal(0, 0.1, len(at)),
        lambda at: 0.2 * np.sin(2 * np.pi * 50 * at),
        music,
    ],
    ids=["silence", "noise", "hum", "music"],
)
def test_sound_without_speech_yields_no_words(ear, tmp_path, sound):
    transcript = transcribe(ear, save(tmp_path / "a.wav", sound(np.arange(35 * RATE) / RATE)))
    assert (transcript.turns, transcript.unreliable) == (
        [],
        ["No speech was found in the recording."],
    )


def test_a_nearly_silent_recording_says_so(ear, tmp_path):
    sound = np.pad(speak(SCRIPT[:2]).mixed, (60 * RATE, 90 * RATE))
    transcript = transcribe(ear, save(tmp_path / "a.wav", sound))
    assert "The recording is nearly silent." in transcript.unreliable
    assert transcript.turns[0].start == pytest.approx(60, abs=0.5)


@pytest.mark.parametrize(
    ("name", "codec", "damage"),
    [
        ("a.m4a", "aac", lambda data: data[: len(data) // 2]),
        ("a.wav", "pcm_s16le", lambda data: data[:30]),
        ("a.mp3", "mp3", lambda data: b""),
        ("a.mp3", "mp3", lambda data: b"Therapist: Hello.\n" * 500),
        ("a.mp3", "mp3", lambda data: b"#EXTM3U\n#EXTINF:10,\nother.wav\n#EXT-X-ENDLIST\n"),
    ],
    ids=["cut", "header", "empty", "text", "playlist"],
)
def test_a_damaged_file_gets_a_clear_error(ear, tmp_path, name, codec, damage):
    file = save(tmp_path / name, speak(SCRIPT[:2]).mixed, codec)
    file.write_bytes(damage(file.read_bytes()))
    with pytest.raises(UserError, match=rf"{name}: the recording is damaged"):
        transcribe(ear, file)


def test_a_file_that_is_cut_short_but_plays_is_marked(ear, tmp_path):
    file = save(tmp_path / "a.webm", speak().mixed, "libopus", 48_000)
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    assert any("cut short" in reason for reason in transcribe(ear, file).unreliable)


def test_the_command_flags_spoken_risk_and_marks_a_short_recording_everywhere(ear, tmp_path):
    file = save(tmp_path / "session.m4a", speak().mixed, "aac", 44_100)
    outputs = ["--report", tmp_path / "r.html", "--export", tmp_path / "t.csv"]
    offline = clean_environment() | SMALLEST | {"HF_HUB_OFFLINE": "1"}
    done = subprocess.run(
        [*COMMAND, "analyze", file, "--json", *outputs], env=offline, capture_output=True
    )
    result = json.loads(done.stdout)
    assert [turn["speaker"] for turn in result["turns"]] == ROLES
    assert "R" in result["turns"][3]["codes"]
    for shown in (result["unreliable"][0], *(path.read_text("utf-8") for path in outputs[1::2])):
        assert "too short to score" in shown


def test_a_model_that_cannot_be_had_names_the_fix(tmp_path):
    file = save(tmp_path / "a.wav", np.zeros(RATE))
    env = {"HF_HUB_OFFLINE": "1", "SESSIONLENS_SPEECH_MODELS": str(tmp_path / "none")}
    done = subprocess.run(
        [*COMMAND, "analyze", file], env=clean_environment() | env, capture_output=True, text=True
    )
    assert done.returncode == 1
    assert "sessionlens fetch-models" in done.stderr.splitlines()[-1]
