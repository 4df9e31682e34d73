"""Fine-tunes with the Trainer until SIGTERM, saves a checkpoint, and prints PyTorch's counters.

A second SIGTERM ends it at once. With no checkpoint to resume from, it saves after one step.
"""

import argparse
import os
import signal
from pathlib import Path

from beside_threadpoolctl import looping_threadpoolctl
from train import print_counters
from transformers import AutoModelForCausalLM, Trainer, TrainerCallback, TrainingArguments

BATCH, LENGTH = 2, 64


class SaveAtSignal(TrainerCallback):
    def __init__(self, is_due):
        self.is_due, self.first_step = is_due, None
        signal.signal(signal.SIGTERM, self.on_signal)

    def on_signal(self, number, _):
        signal.signal(number, signal.SIG_DFL)
        self.is_due = True

    def on_step_end(self, _, state, control, **__):
        if not self.first_step:
            self.first_step = state.global_step
            Path("pids.new").write_text(f"{os.getpid()} {os.getppid()}")
            Path("pids.new").rename("pids")
        control.should_save = control.should_training_stop = self.is_due


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("checkpoint", nargs="?")
    options = parser.parse_args()

    saver = SaveAtSignal(is_due=not options.checkpoint)
    model = AutoModelForCausalLM.from_pretrained(options.model, use_kernels=False)
    arguments = TrainingArguments(
        "saved",
        max_steps=10**6,
        per_device_train_batch_size=BATCH,
        save_strategy="no",
        report_to="none",
        disable_tqdm=True,
    )
    tokens = list(range(LENGTH))
    text = [{"input_ids": tokens, "labels": tokens}] * (100 * BATCH)
    with looping_threadpoolctl():
        trainer = Trainer(model, arguments, train_dataset=text, callbacks=[saver])
        trainer.train(resume_from_checkpoint=options.checkpoint)
    print_counters([0], first_step=saver.first_step, last_step=trainer.state.global_step)


if __name__ == "__main__":
    main()
