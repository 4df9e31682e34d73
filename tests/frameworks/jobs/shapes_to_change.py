"""The jobs of change_one_thing.py, each of up to 6 GiB and a few steps."""

import collections
import copy
import itertools
import random

import torch
from healthy_more import convolutions, mlp, update
from healthy_shapes import VOCABULARY, Encoder, llama, tokens
from peft import LoraConfig, get_peft_model
from torch import nn
from torch.nn import functional
from transformers import (
    BertConfig,
    BertForSequenceClassification,
    GPT2Config,
    GPT2LMHeadModel,
    LlamaForCausalLM,  # noqa: F401 - or each child would import it
    T5Config,
    T5ForConditionalGeneration,
    ViTConfig,
    ViTForImageClassification,
)

Job = collections.namedtuple("Job", "function changes uses")
JOBS = {}
CHANGES = "allocator", "capacity", "batch", "bf16", "checkpoint", "adam8", "shard"
STEPS = range(3)


def job(without="", **uses):
    """Takes the changes that make no sense for the job, and those that it has made already."""

    def register(function):
        changes = [each for each in CHANGES if each not in (*without.split(), *uses)]
        JOBS[function.__name__] = Job(function, changes, uses)
        return function

    return register


def labels(classes, *shape):
    return torch.randint(classes, shape).cuda()


def dense(*widths):
    pairs = itertools.pairwise(widths)
    return nn.Sequential(*(nn.Sequential(nn.Linear(*pair), nn.ReLU()) for pair in pairs))


def prepared_llama(run, layers, width):
    model = llama(layers, width, run.dtype).train()
    run.prepare(model, model.model.layers)
    return model


def prepared_encoder(run, *sizes):
    with run.building():
        model = Encoder(*sizes)
    run.prepare(model, model.layers)
    return model


def language_loss(model, text):
    return model(input_ids=text, labels=text, use_cache=False).loss


class Residual(nn.Sequential):
    def forward(self, hidden):
        return hidden + super().forward(hidden)


class Attention(nn.Module):
    def __init__(self, width, fused):
        super().__init__()
        self.inward, self.outward = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.fused = fused

    def forward(self, hidden):
        parts = self.inward(hidden).chunk(3, 2)
        query, key, value = (part.unflatten(2, (-1, 64)).transpose(1, 2) for part in parts)
        if self.fused:
            seen = functional.scaled_dot_product_attention(query, key, value, is_causal=True)
        else:
            scores = query @ key.mT / 8
            future = torch.ones(scores.shape[2:], dtype=torch.bool, device="cuda").triu(1)
            seen = scores.masked_fill(future, -torch.inf).softmax(-1) @ value
        return self.outward(seen.transpose(1, 2).flatten(2))


class GPT(nn.Module):
    def __init__(self, layers, width, vocabulary, fused=True):
        super().__init__()
        self.words, self.places = nn.Embedding(vocabulary, width), nn.Embedding(1024, width)
        self.blocks = nn.Sequential()
        for _ in range(layers):
            attend = Residual(nn.LayerNorm(width), Attention(width, fused))
            think = Residual(nn.LayerNorm(width), mlp(width, 4 * width, width))
            self.blocks.append(nn.Sequential(attend, think))
        self.norm, self.head = nn.LayerNorm(width), nn.Linear(width, vocabulary, bias=False)
        self.head.weight = self.words.weight

    def forward(self, text, targets):
        hidden = self.words(text) + self.places(torch.arange(text.shape[1], device="cuda"))
        logits = self.head(self.norm(self.blocks(hidden)))
        return functional.cross_entropy(logits.flatten(0, 1), targets.flatten())


def normed_convolution(before, after, stride=1):
    convolution = nn.Conv2d(before, after, 3, stride, 1, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(after), nn.ReLU(inplace=True))


def two_convolutions(before, after):
    return nn.Sequential(normed_convolution(before, after), normed_convolution(after, after))


class UNet(nn.Module):
    def __init__(self, *widths):
        super().__init__()
        pairs = [*itertools.pairwise(widths)]
        self.first, self.last = two_convolutions(3, widths[0]), nn.Conv2d(widths[0], 3, 1)
        self.down = nn.ModuleList(two_convolutions(*pair) for pair in pairs)
        self.up = nn.ModuleList(two_convolutions(sum(pair), pair[0]) for pair in pairs[::-1])

    def forward(self, images):
        hidden, skips = self.first(images), []
        for block in self.down:
            skips.append(hidden)
            hidden = block(functional.max_pool2d(hidden, 2))
        for block in self.up:
            hidden = functional.interpolate(hidden, scale_factor=2)
            hidden = block(torch.cat([hidden, skips.pop()], 1))
        return self.last(hidden)


@job()
def mlp_square(run):
    """Activations and weights have the same size, and the input is made once."""
    with run.building():
        model = dense(*[4096] * 7)
    run.prepare(model, model)
    optimizer = run.adam(model, "Adam")
    inputs, targets = run.floats(run.batch(4096), 4096), run.floats(run.batch(4096), 4096)
    for _ in STEPS:
        update(optimizer, functional.mse_loss(model(inputs), targets))


@job()
def mlp_odd(run):
    """Keeps its gradients from step to step."""
    with run.building():
        model = dense(1237, 5003, 3571, 6007, 2311, 1709).append(nn.Linear(1709, 37))
    run.prepare(model, model[:-1])
    optimizer, batch = run.adam(model), run.batch(7300)
    for _ in STEPS:
        loss = functional.cross_entropy(model(run.floats(batch, 1237)), labels(37, batch))
        loss.backward()
        optimizer.step()
        optimizer.zero_grad(set_to_none=False)


@job()
def mlp_moved(run):
    """A small model that is built on the host, as its batches are."""
    with run.building("cpu"):
        model = dense(32, *[640] * 6).append(nn.Linear(640, 1))
    run.prepare(model.cuda(), model[:-1])
    optimizer = run.adam(model, "Adam")
    for _ in STEPS:
        rows = torch.empty(run.batch(60_000), 33, dtype=run.dtype).cuda()
        update(optimizer, functional.l1_loss(model(rows[:, 1:]), rows[:, :1]))


@job("adam8")
def mlp_resident_data(run):
    """Indexes a dataset on the device, whose last batch is short."""
    data, classes = run.floats(50_000, 3072), labels(100, 50_000)
    with run.building():
        model = dense(3072, *[3000] * 4).append(nn.Linear(3000, 100))
    run.prepare(model, model[:-1])
    optimizer = torch.optim.SGD(model.parameters(), 0.1, momentum=0.9)
    for _ in range(2):
        for rows in torch.randperm(len(data)).cuda().split(run.batch(12_000)):
            update(optimizer, functional.cross_entropy(model(data[rows]), classes[rows]))


@job()
def side_stream(run):
    """Prepares the next batch on a stream of its own."""
    with run.building():
        blocks = [Residual(nn.LayerNorm(1536), mlp(1536, 6144, 1536)) for _ in range(4)]
        model = nn.Sequential(*blocks)
    run.prepare(model, blocks)
    optimizer, side = run.adam(model, fused=True), torch.cuda.Stream()

    def fetch():
        with torch.cuda.stream(side):
            return (run.floats(run.batch(6000), 1536) - 0.5) / 0.25

    following = fetch()
    for _ in range(4):
        torch.cuda.current_stream().wait_stream(side)
        inputs = following
        inputs.record_stream(torch.cuda.current_stream())
        following = fetch()
        update(optimizer, functional.mse_loss(model(inputs), inputs))


@job()
def transformer_encoder(run):
    with run.building():
        layer = nn.TransformerEncoderLayer(768, 12, 3072, batch_first=True)
        model = nn.TransformerEncoder(layer, 6)
    del layer
    run.prepare(model, model.layers)
    optimizer = run.adam(model, "Adam")
    for _ in STEPS:
        inputs = run.floats(run.batch(16), 384, 768)
        update(optimizer, functional.mse_loss(model(inputs), inputs))


@job()
def growing_lengths(run):
    model = prepared_encoder(run, 4, 512, VOCABULARY)
    optimizer = run.adam(model)
    for length in range(96, 320, 40):
        text = tokens(run.batch(8), length)
        update(optimizer, functional.cross_entropy(model(text).flatten(0, 1), text.flatten()))


@job()
def emptied_cache(run):
    """Batches of any length, and empty_cache() after every third."""
    model = prepared_encoder(run, 4, 768, 5)
    optimizer, batch = run.adam(model), run.batch(24)
    for step in range(1, 8):
        logits = model(tokens(batch, random.randint(64, 448)))[:, 0]
        update(optimizer, functional.cross_entropy(logits, labels(5, batch)))
        if step % 3 == 0:
            torch.cuda.empty_cache()


@job()
def evaluated(run):
    """Validates between steps, with larger batches."""
    model = prepared_encoder(run, 4, 1024, 10)
    optimizer, batch = run.adam(model), run.batch(12)
    for _ in STEPS:
        logits = model.train()(tokens(batch, 256)).mean(1)
        update(optimizer, functional.cross_entropy(logits, labels(10, batch)))
        with torch.no_grad():
            model.eval()(tokens(4 * batch, 320)).mean(1).argmax(1).cpu()


@job()
def nanogpt(run):
    """Autocast, accumulation, clipping and fused AdamW, as in the original."""
    with run.building():
        model = GPT(4, 768, 50304)
    run.prepare(model, model.blocks)
    optimizer = run.adam(model, fused=True)
    for _ in STEPS:
        for _ in range(2):
            text = tokens(run.batch(8), 513)
            with run.autocast():
                loss = model(text[:, :-1], text[:, 1:]) / 2
            loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()


@job()
def written_attention(run):
    """A model of characters, whose attention scores outweigh all else."""
    with run.building():
        model = GPT(6, 384, 65, fused=False)
    run.prepare(model, model.blocks)
    optimizer = run.adam(model)
    for _ in STEPS:
        text = labels(65, run.batch(12), 769)
        update(optimizer, model(text[:, :-1], text[:, 1:]))


@job()
def llama_fp32(run):
    model = prepared_llama(run, 4, 1024)
    optimizer = run.adam(model)
    for _ in STEPS:
        loss = language_loss(model, tokens(run.batch(4), 512))
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()


@job(bf16=1)
def llama_random_lengths(run):
    model = prepared_llama(run, 4, 1024)
    optimizer = run.adam(model, fused=True)
    for _ in range(6):
        text = tokens(run.batch(4), random.randint(128, 768))
        update(optimizer, language_loss(model, text))


@job(checkpoint=1)
def llama_checkpointed(run):
    model = prepared_llama(run, 4, 1280)
    optimizer = run.adam(model, fused=True)
    for _ in STEPS:
        with run.autocast():
            loss = language_loss(model, tokens(run.batch(4), 640))
        update(optimizer, loss)


@job("adam8", shard=2)
def encoder_sharded(run):
    model = prepared_encoder(run, 4, 1536, 1000)
    optimizer, batch = run.adam(model), run.batch(8)
    for _ in STEPS:
        logits = model(tokens(batch, 400)).mean(1)
        update(optimizer, functional.cross_entropy(logits, labels(1000, batch)))


@job(bf16=1)
def lora(run):
    adapters = LoraConfig(r=16, lora_dropout=0.05, target_modules=["q_proj", "v_proj"])
    model = get_peft_model(llama(4, 2048, run.dtype), adapters).train()
    run.prepare(model, model.get_base_model().model.layers)
    optimizer = run.adam(model)
    for _ in STEPS:
        update(optimizer, language_loss(model, tokens(run.batch(4), 512)))


@job()
def gpt2(run):
    """Holds on to its outputs until the next ones are made."""
    with run.building():
        model = GPT2LMHeadModel(GPT2Config(n_layer=4)).train()
    run.prepare(model, model.transformer.h)
    optimizer = run.adam(model)
    for _ in STEPS:
        text = tokens(run.batch(4), 384)
        outputs = model(text, labels=text)
        outputs.loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        model.zero_grad()


@job()
def bert(run):
    """Pads each batch to its longest text."""
    config = BertConfig(vocab_size=VOCABULARY, num_hidden_layers=4)
    with run.building():
        model = BertForSequenceClassification(config).train()
    run.prepare(model, model.bert.encoder.layer)
    optimizer, batch = run.adam(model), run.batch(32)
    for _ in range(5):
        text = tokens(batch, random.randint(100, 320))
        with run.autocast():
            loss = model(text, labels=labels(2, batch)).loss
        update(optimizer, loss)


@job()
def t5(run):
    with run.building():
        config = T5Config(num_layers=3, decoder_start_token_id=0)
        model = T5ForConditionalGeneration(config).train()
    run.prepare(model, [*model.encoder.block, *model.decoder.block])
    optimizer, batch = run.adam(model), run.batch(12)
    for _ in STEPS:
        outputs = model(tokens(batch, 512), labels=tokens(batch, 114), use_cache=False)
        update(optimizer, outputs.loss)


@job("shard")
def vit_averaged(run):
    """In float16 with a scaler, and with a moving average of the weights."""
    with run.building():
        model = ViTForImageClassification(ViTConfig(num_hidden_layers=4, num_labels=1000)).train()
    average = copy.deepcopy(model).requires_grad_(False)
    run.prepare(model, [])
    optimizer, batch = run.adam(model), run.batch(48)
    scaler = torch.amp.GradScaler(enabled=not run.bf16)
    for _ in STEPS:
        optimizer.zero_grad()
        with run.autocast(torch.float16):
            loss = model(run.floats(batch, 3, 224, 224), labels=labels(1000, batch)).loss
        scaler.scale(loss).backward()
        scaler.step(optimizer)
        scaler.update()
        with torch.no_grad():
            for old, new in zip(average.parameters(), model.parameters()):
                old.lerp_(new, 0.001)


@job("adam8")
def resnet(run):
    with run.building():
        model, blocks = nn.Sequential(nn.Conv2d(3, 32, 7, 2, 3)), []
        for width in 64, 128, 256, 512:
            blocks.append(Residual(*two_convolutions(width, width)))
            model.extend([normed_convolution(width // 2, width, 2), blocks[-1]])
        model.extend([nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(512, 1000)])
    run.prepare(model, blocks)
    optimizer = torch.optim.SGD(model.parameters(), 0.1, momentum=0.9, weight_decay=1e-4)
    batch = run.batch(32)
    for _ in STEPS:
        logits = model(run.floats(batch, 3, 448, 448))
        update(optimizer, functional.cross_entropy(logits, labels(1000, batch)))


@job()
def unet(run):
    with run.building():
        model = UNet(64, 128, 256, 512)
    run.prepare(model, [model.first, *model.down, *model.up])
    optimizer = run.adam(model, "Adam")
    for _ in STEPS:
        images = run.floats(run.batch(8), 3, 256, 256)
        noise = torch.randn_like(images)
        update(optimizer, functional.mse_loss(model(images + noise), noise))


@job()
def vocoder(run):
    """Dilated convolutions under weight_norm."""

    def convolution(*sizes, **options):
        return nn.utils.parametrizations.weight_norm(nn.Conv1d(*sizes, **options))

    with run.building():
        blocks = [
            Residual(nn.LeakyReLU(), convolution(512, 512, 3, padding=gap, dilation=gap))
            for gap in (1, 3, 9, 27, 81)
        ]
        model = nn.Sequential(convolution(80, 512, 1), *blocks, convolution(512, 1, 1))
    run.prepare(model, blocks)
    optimizer, batch = run.adam(model), run.batch(12)
    for _ in STEPS:
        sound = model(run.floats(batch, 80, 8000))
        update(optimizer, functional.l1_loss(sound, run.floats(batch, 1, 8000)))


@job("checkpoint shard")
def gan(run):
    with run.building():
        generator = nn.Sequential(mlp(128, 1024, 3 * 128 * 128), nn.Unflatten(1, (3, 128, 128)))
        critic = nn.Sequential(convolutions(3, 256, 512, 1024), nn.Flatten(), mlp(1024 * 256, 1))
    optimizers, batch = [run.adam(part, "Adam") for part in (critic, generator)], run.batch(48)
    for _ in STEPS:
        real, fake = run.floats(batch, 3, 128, 128), generator(run.floats(batch, 128))
        update(optimizers[0], critic(fake.detach()).mean() - critic(real).mean())
        update(optimizers[1], -critic(fake).mean())


@job("checkpoint shard")
def vae(run):
    with run.building():
        model = nn.ModuleList([mlp(12288, 2000, 500, 2 * 64), mlp(64, 500, 2000, 12288)])
    optimizer = run.adam(model, "Adam")
    for _ in STEPS:
        images = run.floats(run.batch(5000), 12288).sigmoid()
        mean, spread = model[0](images).chunk(2, 1)
        logits = model[1](mean + torch.randn_like(mean) * (spread / 2).exp())
        error = functional.binary_cross_entropy_with_logits(logits, images, reduction="sum")
        update(optimizer, error - (1 + spread - mean.square() - spread.exp()).sum() / 2)


class Recommender(nn.Module):
    def __init__(self, sizes):
        super().__init__()
        self.tables = nn.ModuleList(nn.Embedding(size, 64) for size in sizes)
        self.top = mlp(64 * len(sizes), 1024, 512, 1)

    def forward(self, columns):
        return self.top(torch.cat([table(ids) for table, ids in zip(self.tables, columns)], 1))


@job("checkpoint")
def recommender(run):
    sizes = 1_500_000, 700_000, 250_000, 40_000, 3000, 24
    with run.building():
        model = Recommender(sizes)
    run.prepare(model, model.tables)
    optimizer, batch = run.adam(model, "Adam"), run.batch(16384)
    for _ in STEPS:
        logits = model([labels(size, batch) for size in sizes])
        clicks = run.floats(batch, 1).sigmoid()
        update(optimizer, functional.binary_cross_entropy_with_logits(logits, clicks))


@job("checkpoint shard")
def lstm(run):
    """Carries its state from one stretch of text to the next."""
    with run.building():
        embedding, head = nn.Embedding(VOCABULARY, 1150), nn.Linear(1150, VOCABULARY)
        model = nn.ModuleList([embedding, nn.LSTM(1150, 1150, 2, dropout=0.3), head])
    optimizer, state = run.adam(model, "Adam"), None
    for _ in STEPS:
        text = tokens(21, run.batch(128))
        optimizer.zero_grad()
        hidden, state = model[1](embedding(text[:-1]), state)
        functional.cross_entropy(head(hidden).flatten(0, 1), text[1:].flatten()).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 0.25)
        optimizer.step()
        state = tuple(part.detach() for part in state)


@job("checkpoint")
def contrastive(run):
    """Compares each sample with every other, and its input has the size of a weight."""
    with run.building():
        model = dense(512, *[2048] * 4).append(nn.Linear(2048, 128))
    run.prepare(model, model[1:-1])
    optimizer, batch = run.adam(model), run.batch(8192)
    for _ in STEPS:
        rows = run.floats(batch, 512)
        one, other = (functional.normalize(model(rows + torch.randn_like(rows))) for _ in range(2))
        targets = torch.arange(batch, device="cuda")
        update(optimizer, functional.cross_entropy(one @ other.T / 0.07, targets))


@job("checkpoint adam8 shard")
def no_modules(run):
    """Multiplies by hand, into squares, since the batch equals a width."""
    with run.building():
        weights = [torch.randn(size, requires_grad=True) for size in [(1024, 4096), (4096, 512)]]
    optimizer, rows = torch.optim.Adam(weights), run.floats(run.batch(4096), 1024)
    for _ in STEPS:
        update(optimizer, ((rows @ weights[0]).tanh() @ weights[1]).square().mean())


@job("checkpoint adam8 shard")
def graphed(run):
    """Captures a step, after a warm-up on another stream."""
    with run.building():
        model = dense(4096, 8192, 2048, 1024)
    optimizer, batch = torch.optim.SGD(model.parameters(), 0.1), run.batch(4096)
    inputs, targets = run.floats(batch, 4096), run.floats(batch, 1024)
    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(2):
            update(optimizer, functional.mse_loss(model(inputs), targets))
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        functional.mse_loss(model(inputs), targets).backward()
        optimizer.step()
    for _ in STEPS:
        inputs.copy_(run.floats(batch, 4096))
        graph.replay()


@job("shard")
def second_derivative(run):
    with run.building():
        model = dense(2, *[512] * 8)
    run.prepare(model, model[1:])
    optimizer = run.adam(model)
    for _ in STEPS:
        points = run.floats(run.batch(32768), 2).requires_grad_()
        value = model(points).tanh()
        (slope,) = torch.autograd.grad(value.sum(), points, create_graph=True)
        update(optimizer, slope.square().mean())


@job("checkpoint adam8 shard")
def updated_by_hand(run):
    """Its weights have the sizes of its activations."""
    weights = [run.floats(4096, width).requires_grad_() for width in (4096, 1000)]
    for _ in STEPS:
        ((run.floats(run.batch(4096), 4096) @ weights[0]).relu() @ weights[1]).sum().backward()
        with torch.no_grad():
            for weight in weights:
                weight -= 0.01 * weight.grad
                weight.grad = None


@job("checkpoint adam8 shard")
def nearest_rows(run):
    """A loop with no model, over a table that is smaller than its scores."""
    table = run.floats(100_000, 512)
    for _ in range(4):
        (run.floats(run.batch(1024), 512) @ table.T).softmax(-1).max(-1)


@job("checkpoint adam8 shard")
def cache_made_once(run):
    model, batch = prepared_encoder(run, 2, 1024, 10).eval(), run.batch(32)
    cache = [torch.zeros(batch, 2048, 1024, device="cuda", dtype=run.dtype) for _ in range(4)]
    with torch.no_grad():
        for step in STEPS:
            cache[0][:, step, :10] = model(tokens(batch, 16))[:, -1]


@job("checkpoint adam8 shard")
def float_logits(run):
    """Its cast does nothing until the model is in bf16."""
    model = prepared_encoder(run, 2, 512, VOCABULARY)
    optimizer = run.adam(model)
    for _ in STEPS:
        text = tokens(run.batch(8), 512)
        logits = model(text).float()
        update(optimizer, functional.cross_entropy(logits.flatten(0, 1), text.flatten()))


@job("checkpoint adam8 shard")
def inference(run):
    model = prepared_encoder(run, 6, 1536, 768).eval()
    with torch.inference_mode():
        for _ in range(8):
            text = tokens(run.batch(32), random.randint(64, 512))
            functional.normalize(model(text).mean(1)).cpu()


@job("checkpoint adam8 shard")
def generation(run):
    model = llama(4, 2048, run.dtype).eval()
    for length in 500, 900:
        prompts = tokens(run.batch(8), length)
        model.generate(prompts, attention_mask=torch.ones_like(prompts), max_new_tokens=8)
