"""Prints the CPU seconds that the paper's tagger needs for a corpus's therapist turns.

RoBERTa-base in torch on one thread, in length-sorted batches of 16. Loading it is not counted.
"""

import sys
import time
from pathlib import Path

from sessionlens_common.readers import read_corpus

BATCH = 16


def cpu_seconds(corpus: Path) -> float:
    import torch
    import transformers

    torch.set_num_threads(1)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    name = "FacebookAI/roberta-base"
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(name, num_labels=9)
    texts = [t.text for s in read_corpus(corpus) for t in s.turns if t.speaker == "therapist"]

    began = time.process_time()
    encoded = sorted(tokenizer(texts, truncation=True)["input_ids"], key=len)
    with torch.inference_mode():
        for at in range(0, len(encoded), BATCH):
            model(**tokenizer.pad({"input_ids": encoded[at : at + BATCH]}, return_tensors="pt"))
    return time.process_time() - began


if __name__ == "__main__":
    print(cpu_seconds(Path(sys.argv[1])))
