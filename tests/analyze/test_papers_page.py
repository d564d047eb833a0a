"""docs/papers.md: its commands are real, and its walk-through makes the papers' tables."""

import csv
import re
import shlex
from dataclasses import replace
from pathlib import Path

import pytest
import torch
import typer
from typer.testing import CliRunner

from sessionlens.cli import app
from sessionlens_trainer import corpus
from sessionlens_trainer.policy import evaluation, grid
from sessionlens_trainer.policy import settings as policies
from sessionlens_trainer.tagger import paper
from sessionlens_trainer.tagger.fit import Schedule
from sessionlens_trainer.topics import settings as topics
from tests.support.stack import ROOT
from tests.tagger.support import reading_once, tiny_encoder, toy_corpus

PAGE = (ROOT / "docs" / "papers.md").read_text(encoding="utf-8")
METHODS = re.findall(r"\| `((?:train|evaluate|analyze) .*)` \|$", PAGE, re.M)
TABLES, FIGURES, DISMOP = (
    [line.removeprefix("sessionlens ") for line in block.splitlines()]
    for block in re.findall(r"```sh\n(.*?)```", PAGE, re.S)
)


def run(line):
    result = CliRunner().invoke(app, line, catch_exceptions=False, env={"COLUMNS": "200"})
    assert result.exit_code == 0, result.output
    return result.stdout


def write_labels(records):
    header = re.search(r"```csv\n(.*)", PAGE)[1].split(",")
    with Path("labels.csv").open("w", encoding="utf-8", newline="") as file:
        sheet = csv.DictWriter(file, header, extrasaction="ignore")
        sheet.writeheader()
        for record in records:
            about = record.model_dump() | {"session": record.id}
            for turn in record.turns:
                sheet.writerow(about | turn.model_dump() | {"codes": "; ".join(turn.codes or ())})


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    torch.set_num_threads(1)


@pytest.mark.parametrize("line", [*METHODS, *TABLES, *FIGURES, *DISMOP])
def test_a_command_parses(line):
    command, words = typer.main.get_command(app), shlex.split(line)
    while hasattr(command, "commands"):
        command = command.commands[words.pop(0)]
    command.make_context("sessionlens", words)


def test_no_row_of_a_table_of_methods_was_skipped():
    section = PAGE.split("## ")[1]
    assert len(METHODS) == section.count("` |\n") - section.count("`sessionlens` |") > 0


def test_the_tagging_papers_tables_with_a_tiny_encoder(tmp_path, monkeypatch):
    tiny = paper.Protocol(tiny_encoder(tmp_path / "tiny"), Schedule(1, 1e-3), seeds=1)
    monkeypatch.setitem(paper.PROTOCOLS, "paper", tiny)
    write_labels(toy_corpus())
    for line in TABLES:
        assert re.search("exact accuracy.*without No Code.*psychodynamic", run(line), re.S)
    for line in FIGURES:
        run(line)

    tested = paper.split_by_client(corpus.load([tmp_path / "labels.csv"]))[-1]
    assert [r.id for r in corpus.load([tmp_path / "split15/test.jsonl"])] == [r.id for r in tested]
    drawn = {file.name for file in tmp_path.glob("figures/*")}
    assert drawn == set(re.findall(r"`([a-z-]+\.png)`", PAGE.split("## DISMOP")[0]))


def test_dismops_tables_with_brief_training(tmp_path, monkeypatch):
    brief = replace(policies.PRESETS["paper"], epochs=1, hidden=(8,), bcq_samples=2)
    monkeypatch.setitem(policies.PRESETS, "paper", replace(brief, rewards=("bond",)))
    brief = replace(topics.PRESETS["paper"], vector_epochs=2, steps=30)
    monkeypatch.setitem(topics.PRESETS, "paper", brief)
    monkeypatch.setattr(grid, "LEAST_DECISIONS", 100)  # so that half of the sessions will do
    monkeypatch.setattr(evaluation, "LEAST_DECISIONS", 10)
    sessions = corpus.load([ROOT / "data" / "examples" / "fiction.jsonl"])
    write_labels([record for record in sessions if record.condition in ("anxiety", "suicidal")])
    with reading_once():
        *_, tables = [run(line) for line in DISMOP]

    accuracy = tables.split("Accuracy of the next topic")[1].split("Off-policy")[0]
    assert re.search("pooled +(anxiety|suicidal)", accuracy)
    assert re.search("Markov chain.*bcq bond.*ddpg bond.*td3 bond", accuracy, re.S)
    drawn = {file.name for file in tmp_path.glob("figures/*")}
    assert drawn >= set(re.findall(r"`([a-z-]+\.png)`", PAGE.split("## DISMOP")[1]))
