"""Does the same to flags on the CPU and on the device, and fails where the two differ."""

import torch

OPERATIONS = {
    "full": lambda flags, numbers: torch.full_like(numbers, -7),
    "fill a column": lambda flags, numbers: flags[:, 1].fill_(True),
    "zeros": lambda flags, numbers: torch.zeros_like(numbers, dtype=torch.float32),
    "and": lambda flags, numbers: flags & flags[0],
    "or": lambda flags, numbers: flags[0] | flags[1],
    "and of numbers": lambda flags, numbers: numbers[0] & numbers[1],
    "or of numbers": lambda flags, numbers: numbers[:, 0] | numbers[:, 1],
    "and with a cast": lambda flags, numbers: numbers & flags,
    "not": lambda flags, numbers: ~flags,
    "equal": lambda flags, numbers: numbers == 2,
    "unequal": lambda flags, numbers: numbers[:, ::2] != 2,
    "any": lambda flags, numbers: flags.any(),
    "any in a row": lambda flags, numbers: flags.any(1),
    "all": lambda flags, numbers: flags.all(),
    "all in a column": lambda flags, numbers: flags.all(0),
    "max": lambda flags, numbers: numbers.max(),
}


def read(tensor):
    """Reads the whole storage, since gathering a view takes a kernel."""
    whole = torch.empty(0, dtype=tensor.dtype).set_(tensor.untyped_storage().cpu())
    return whole.as_strided(tensor.shape, tensor.stride(), tensor.storage_offset())


torch.manual_seed(0)
for shape in (2, 2), (3, 5), (4, 64), (33, 7):
    for share in 0, 0.2, 0.8, 1:
        flags, numbers = torch.rand(shape) < share, torch.randint(-3, 4, shape)
        for name, operation in OPERATIONS.items():
            expected = operation(flags.clone(), numbers)
            assert torch.equal(read(operation(flags.cuda(), numbers.cuda())), expected), name

# What is not computed is false, whatever its memory held.
same, many = torch.ones(8).cuda(), torch.ones(1 << 17, dtype=torch.bool).cuda()
for ask in (
    lambda: same == same,
    lambda: same == 1,
    lambda: same >= same,
    lambda: same > 0,
    many.all,
):
    torch.ones(8, dtype=torch.bool).cuda()
    assert not ask().cpu().any()
print("alike")
