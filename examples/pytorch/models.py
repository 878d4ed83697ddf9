"""Real architectures at a small size, with random weights and a batch whose activations outweigh them. It needs `transformers`."""
from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import torch  # type: ignore[import]
import transformers  # type: ignore[import]
from flowpass_torch.allocator import held_bytes

WIDTH = 64
CLASSES = 10
VOCABULARY = 256


@dataclass
class Workload:
    model: Any
    batch: dict[str, torch.Tensor]
    blocks: list[torch.nn.Module]
    """What one would checkpoint by hand."""

    def step(self) -> None:
        """Holds the model's outputs until the gradients are made, as most loops do, and then drops both."""
        outputs = self.model(**self.batch)
        outputs.loss.backward()
        self.model.zero_grad()

    def real_peak(self) -> int:
        """The most bytes that a step holds at once, after one that compiles it."""
        self.step()
        return max(held_bytes(self.step))


def transformer_sizes(depth: int) -> dict[str, int]:
    return {"hidden_size": WIDTH, "intermediate_size": 4 * WIDTH, "num_attention_heads": 2, "num_hidden_layers": depth}


def images(side: int) -> dict[str, torch.Tensor]:
    return {"pixel_values": torch.randn(8, 3, side, side), "labels": torch.randint(CLASSES, (8,))}


def texts() -> dict[str, torch.Tensor]:
    tokens = torch.randint(VOCABULARY, (8, 128))
    return {"input_ids": tokens, "labels": tokens.clone()}


def llama(depth: int) -> Workload:
    config = transformers.LlamaConfig(vocab_size=VOCABULARY, use_cache=False, **transformer_sizes(depth))
    model = transformers.LlamaForCausalLM(config)
    return Workload(model, texts(), list(model.model.layers))


def bert(depth: int) -> Workload:
    config = transformers.BertConfig(vocab_size=VOCABULARY, max_position_embeddings=128, **transformer_sizes(depth))
    model = transformers.BertForMaskedLM(config)
    return Workload(model, texts(), list(model.bert.encoder.layer))


def vit(depth: int) -> Workload:
    config = transformers.ViTConfig(image_size=96, patch_size=8, num_labels=CLASSES, **transformer_sizes(depth))
    model = transformers.ViTForImageClassification(config)
    return Workload(model, images(96), [part for part in model.modules() if type(part).__name__ == "ViTLayer"])


def resnet(depth: int) -> Workload:
    depths = [depth - depth // 2, depth // 2]
    config = transformers.ResNetConfig(embedding_size=16, hidden_sizes=[WIDTH, 2 * WIDTH], depths=depths, num_labels=CLASSES)
    model = transformers.ResNetForImageClassification(config)
    return Workload(model, images(96), [block for stage in model.resnet.encoder.stages for block in stage.layers])


ARCHITECTURES = {"Llama": llama, "ViT": vit, "BERT": bert, "ResNet": resnet}
