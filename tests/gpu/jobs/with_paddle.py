"""Trains a layer in Paddle, and then shows its own figures."""

import paddle
from moments import need, show

need(paddle.device.cuda.device_count(), "Paddle finds no GPU")
model = paddle.nn.Linear(2048, 2048)
optimizer = paddle.optimizer.Adam(parameters=model.parameters())
for _ in range(12):
    model(paddle.ones([4096, 2048])).mean().backward()
    optimizer.step()
    optimizer.clear_grad()
paddle.device.synchronize()
show(current=paddle.device.cuda.memory_allocated(), peak=paddle.device.cuda.max_memory_allocated())
