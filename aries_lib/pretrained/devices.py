"""Where a model runs, and in which precision."""

import torch

from aries_lib.errors import AriesError


def choose_device(name: str = "auto") -> torch.device:
    """`auto` is a GPU if there is one. `cuda:1` is the second of several."""
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    available = [kind for kind, found in present.items() if found]
    if name == "auto":
        return torch.device(available[0])
    counts = {kind: torch.cuda.device_count() if kind == "cuda" else 1 for kind in available}
    numbered = [f"{kind}:{number}" for kind, count in counts.items() for number in range(count)]
    if name not in [*available, *numbered]:
        raise AriesError(f"This machine has no device {name!r}. Choose from: auto, {', '.join(available)}.")
    return torch.device(name)


def has_bfloat16(device: torch.device) -> bool:
    """In hardware: emulated, it is slower than float32. float16 is never used, as T5 overflows in it."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    features = torch.cpu.get_capabilities()
    return device.type == "cpu" and bool(features.get("avx512_bf16") or features.get("amx_bf16"))


def describe_device(device: torch.device) -> dict[str, str | int]:
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else device.type
    return {"device": name, "threads": torch.get_num_threads()}


def random_states(device: torch.device) -> dict[str, torch.Tensor]:
    """The states of the generators from which dropout draws on that device."""
    states = {"cpu": torch.get_rng_state()}
    if device.type != "cpu":
        states[device.type] = torch.get_device_module(device).get_rng_state(device)
    return states


def set_random_states(device: torch.device, states: dict[str, torch.Tensor]) -> None:
    torch.set_rng_state(states["cpu"])
    if device.type != "cpu":
        torch.get_device_module(device).set_rng_state(states[device.type], device)
