"""Turns a file, as a clinic has it, into sessions."""

from sessionlens_common.readers.files import SUFFIXES, read_bytes, read_corpus, read_file
from sessionlens_common.readers.limits import MAX_BYTES

__all__ = ["MAX_BYTES", "SUFFIXES", "read_bytes", "read_corpus", "read_file"]
