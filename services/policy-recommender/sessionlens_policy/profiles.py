"""What each known client and therapist tends to gain from each topic."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sessionlens_common.analyser import Setting
from sessionlens_policy.state import Floats

_FILE = "profiles.npz"


def pseudonym(salt: str, role: str, name: str) -> str:
    return hashlib.sha256(f"{salt}:{role}:{name}".encode(errors="replace")).hexdigest()[:20]


@dataclass(frozen=True)
class Profiles:
    """Found by a salted hash, so that a bundle lists nobody."""

    topics: int
    salt: str
    rows: dict[str, Floats]

    def of(self, setting: Setting) -> Floats:
        """The client's row, then the therapist's. A newcomer's is zero, as in a first session."""
        profile = np.zeros((2, self.topics), np.float32)
        for at, (role, name) in enumerate(people(setting)):
            for known_as in (name, setting.pseudonyms[at]):
                if known_as is not None and self.rows:
                    profile[at] = self.rows.get(pseudonym(self.salt, role, known_as), profile[at])
        return profile.ravel()

    @classmethod
    def read(cls, part: Path, topics: int) -> Profiles:
        if not (part / _FILE).exists():
            return cls(topics, "", {})
        with np.load(part / _FILE) as arrays:
            rows = dict(zip(arrays["pseudonyms"].tolist(), arrays["rows"], strict=True))
            return cls(topics, str(arrays["salt"]), rows)

    def write(self, part: Path) -> None:
        names = sorted(self.rows)
        rows = np.array([self.rows[name] for name in names], np.float32)
        np.savez(part / _FILE, salt=self.salt, pseudonyms=np.array(names, str), rows=rows)


def people(setting: Setting) -> tuple[tuple[str, str | None], ...]:
    return ("client", setting.client), ("therapist", setting.therapist)
