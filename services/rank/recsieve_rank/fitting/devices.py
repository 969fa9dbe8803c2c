"""Where a network trains."""

import torch

from recsieve_shared.errors import InputError


def find_device(name: str, local_rank: int) -> torch.device:
    """The processes of one machine take its GPUs in turn."""
    if name in ("auto", "cuda") and torch.cuda.is_available():
        name = f"cuda:{local_rank % torch.cuda.device_count()}"
    elif name == "auto":
        name = "cpu"
    try:
        torch.zeros(1, device=name).item()
    except Exception as error:  # torch's error differs with the device and with how it was built.
        raise InputError(f"--device {name}: torch finds no such device here; use auto or cpu") from error
    return torch.device(name)


def flush_tiny_numbers() -> None:
    """For the whole process. Weights that decay towards zero would otherwise slow every step."""
    torch.set_flush_denormal(True)


def has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
