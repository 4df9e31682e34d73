"""Serves training steps on a plug-in device."""

from slices import serve
from train_paddle import trainer

step = trainer("alpha:0")


def loop(count):
    for _ in range(count):
        step()


serve(step=loop)
