"""`make bench`: prints each figure beside its target. Run it on an idle machine."""

import argparse
import tempfile
from pathlib import Path

from benchmarks import (
    analyze,
    clinic,
    deidentify,
    listening,
    policies,
    readers,
    speech,
    stored,
    training,
)
from benchmarks.common import UNSEEN
from tests.support.stack import CannotStart

SUITES = {
    "analyze": analyze.measure,
    "readers": readers.measure,
    "policies": policies.measure,
    "clinic": clinic.measure,
    "soak": clinic.soak,
    "stored": stored.measure,
    "speech": speech.measure,
    "drift": speech.drift,
    "long": speech.long,
    "listening": listening.measure,
    "deidentify": deidentify.measure,
    "training": training.measure,
}

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("corpora", nargs="*", type=Path, default=UNSEEN, help="sessions to time on")
parser.add_argument("--only", action="append", choices=SUITES)
options = parser.parse_args()

print("| measure | figure | target | |\n|---|---|---|---|")
for name in options.only or SUITES:
    with tempfile.TemporaryDirectory() as scratch:
        try:
            for row in SUITES[name](options.corpora, Path(scratch)):
                verdict = "" if row.met is None else "met" if row.met else "MISSED"
                print(f"| {row.what} | {row.figure} | {row.target} | {verdict} |", flush=True)
        except CannotStart as reason:
            print(f"| {name} | not run: {reason} | | |")
