"""Builds the two small tables that the transcript readers ship with.

Run `python -m sessionlens_trainer.roles CORPUS...` to write them into the package again.
"""

import json
import re
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from sessionlens_common.readers import read_corpus
from sessionlens_common.readers.english import WORDS_FILE
from sessionlens_common.roles.features import feature_value, features
from sessionlens_common.roles.speech import WEIGHTS_FILE
from sessionlens_common.transcript import Transcript

# What fewer sessions share may be someone's own turn of phrase, or their name.
MIN_SESSIONS_A_FEATURE = 8
MIN_SESSIONS_A_WORD = 3
SMALLEST_WEIGHT = 0.05


def fit_weights(sessions: Sequence[Transcript]) -> dict[str, float]:
    """Logistic regression from a turn's words to the log odds that the therapist said it."""
    turns = [[features(turn.text) for turn in session.turns] for session in sessions]
    spread = Counter(feature for session in turns for feature in set().union(*session))
    rows = [
        {f: feature_value(len(found)) for f in found if spread[f] >= MIN_SESSIONS_A_FEATURE}
        for session in turns
        for found in session
    ]
    labels = [turn.speaker == "therapist" for session in sessions for turn in session.turns]
    vectorizer = DictVectorizer()
    matrix = vectorizer.fit_transform(rows)
    model = LogisticRegression(max_iter=1000).fit(matrix, labels)
    weights = zip(vectorizer.feature_names_, model.coef_[0], strict=True)
    return {name: round(float(w), 2) for name, w in weights if abs(w) >= SMALLEST_WEIGHT}


def everyday_words(sessions: Sequence[Transcript]) -> list[str]:
    """Words that several sessions write in lower case, which leaves names out."""
    spread = Counter(
        word
        for session in sessions
        for word in {w for turn in session.turns for w in re.findall(r"\b[a-z]+\b", turn.text)}
    )
    return sorted(word for word, count in spread.items() if count >= MIN_SESSIONS_A_WORD)


def main(corpora: Sequence[str]) -> None:
    sessions = [session for corpus in corpora for session in read_corpus(Path(corpus))]
    WEIGHTS_FILE.write_text(json.dumps(fit_weights(sessions), indent=0) + "\n", "utf-8")
    WORDS_FILE.write_text("\n".join(everyday_words(sessions)) + "\n", "utf-8")


if __name__ == "__main__":
    main(sys.argv[1:])
