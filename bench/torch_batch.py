"""A batch's Gaussian blur and its gradient, beside torchvision's and kornia's.

    python -m bench.torch_batch [--threads N] [--rounds N]

It needs PyTorch, torchvision and kornia. All three compute the same weights under the same border,
and the results and gradients are compared before they are timed.
"""

import argparse
import functools
import time
from collections.abc import Callable

import kornia.filters
import sfumato
import torch
import torchvision.transforms.v2.functional
from torch import Tensor

Blur = Callable[[Tensor], Tensor]

_SHAPE = (32, 3, 224, 224)
_SIGMAS = (1.0, 2.0, 4.0)
_PEERS = ("torchvision", "kornia")


def _blurs(sigma: float, threads: int) -> dict[str, Blur]:
    """PyTorch's "reflect" padding is the border that is called "mirror" here."""
    sides = [2 * int(4 * sigma + 0.5) + 1] * 2
    ours = functools.partial(sfumato.gaussian, sigma=sigma, channel_axis=1, threads=threads)
    return {
        "sfumato": functools.partial(ours, border="mirror"),
        "default border": ours,
        "torchvision": functools.partial(
            torchvision.transforms.v2.functional.gaussian_blur, kernel_size=sides, sigma=[sigma] * 2
        ),
        "kornia": functools.partial(
            kornia.filters.gaussian_blur2d, kernel_size=tuple(sides), sigma=(sigma, sigma)
        ),
    }


def _step(blur: Blur, batch: Tensor, gradient: Tensor) -> tuple[Tensor, Tensor]:
    result = blur(batch)
    return result, torch.autograd.grad(result, batch, gradient)[0]


def _best_times(
    blurs: dict[str, Blur], batch: Tensor, gradient: Tensor, rounds: int
) -> dict[str, float]:
    """The contenders take turns of two steps, since the first pays for memory that another freed.

    One thread is timed by its CPU time, which other work on the machine changes least.
    """
    clock = time.process_time if torch.get_num_threads() == 1 else time.perf_counter
    best = dict.fromkeys(blurs, float("inf"))
    for _ in range(rounds):
        for name, blur in blurs.items():
            for _ in range(2):
                start = clock()
                _step(blur, batch, gradient)
                best[name] = min(best[name], clock() - start)
    return best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    torch.set_num_threads(options.threads)
    torch.manual_seed(0)

    print("| Memory format | σ | sfumato | Its default border | torchvision | kornia | Speed-up |")
    print("| --- | ---: | ---: | ---: | ---: | ---: | ---: |")
    for layout in torch.contiguous_format, torch.channels_last:
        batch, gradient = (torch.rand(_SHAPE).contiguous(memory_format=layout) for _ in range(2))
        batch.requires_grad_()
        for sigma in _SIGMAS:
            blurs = _blurs(sigma, options.threads)
            ours, *theirs = (
                _step(blurs[name], batch[:2], gradient[:2]) for name in ("sfumato", *_PEERS)
            )
            torch.testing.assert_close(theirs, [ours] * len(theirs))
            times = _best_times(blurs, batch, gradient, options.rounds)
            cells = [str(layout).removeprefix("torch."), f"{sigma:g}"]
            cells += [f"{1000 * seconds:.1f} ms" for seconds in times.values()]
            cells.append(f"{min(times[name] for name in _PEERS) / times['sfumato']:.1f}×")
            print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
