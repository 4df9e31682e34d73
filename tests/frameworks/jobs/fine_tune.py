"""Fine-tunes a Hugging Face language model with the Trainer, and prints PyTorch's counters."""

import argparse
import tempfile

from train import print_counters
from transformers import AutoModelForCausalLM, AutoTokenizer, Trainer, TrainingArguments

BATCH, LENGTH = 8, 256


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default="distilbert/distilgpt2", help="or a folder")
    parser.add_argument("--steps", type=int, default=3)
    options = parser.parse_args()

    tokenizer = AutoTokenizer.from_pretrained(options.model)
    tokens = tokenizer("Where did the memory go? " * (LENGTH // 4))["input_ids"][:LENGTH]
    # By default it would fetch compiled kernels from the hub, and run them.
    model = AutoModelForCausalLM.from_pretrained(options.model, use_kernels=False)
    with tempfile.TemporaryDirectory() as folder:
        arguments = TrainingArguments(
            folder,
            max_steps=options.steps,
            per_device_train_batch_size=BATCH,
            save_strategy="no",
            report_to="none",
            disable_tqdm=True,
        )
        text = [{"input_ids": tokens, "labels": tokens}] * (BATCH * options.steps)
        Trainer(model, arguments, train_dataset=text).train()
    print_counters([0], weights=sum(weight.nbytes for weight in model.parameters()))


if __name__ == "__main__":
    main()
