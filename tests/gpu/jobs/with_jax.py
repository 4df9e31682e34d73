"""A few steps of gradient descent in JAX, which then shows its allocator's figures."""

import jax
import jax.numpy as jnp
from moments import need, show

need(jax.default_backend() == "gpu", "JAX finds no GPU")


@jax.jit
def step(weights, inputs):
    return weights - jax.grad(lambda w: jnp.tanh(inputs @ w).mean())(weights)


weights, inputs = jnp.ones((2048, 2048)), jnp.ones((4096, 2048))
for _ in range(12):
    weights = step(weights, inputs).block_until_ready()
own = jax.devices()[0].memory_stats()
temporary = step.lower(weights, inputs).compile().memory_analysis().temp_size_in_bytes
show(current=own["bytes_in_use"], peak=own["peak_bytes_in_use"], temporary=temporary)
