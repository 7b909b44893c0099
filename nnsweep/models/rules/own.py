"""A user's own couplings: from a function, or from a file."""

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import scipy
from numpy.typing import NDArray

from nnsweep.declarations.parts import FunctionPart
from nnsweep.dynamics.network import Network
from nnsweep.kernels.bits import PackedSpins
from nnsweep.models.neuron import Neuron
from nnsweep.models.rules.rule import Rule


class OwnRule(FunctionPart, Rule):
    """`f(patterns)` gives a network's J, and `f(inputs, outputs)` a neuron's.

    The function gets the arrays as floats, because products of int8 would overflow.
    """

    offered = ("rng",)

    @cached_property
    def arrays(self) -> list[str]:
        arrays = [
            name
            for name, each in self.signature.items()
            if each.default is each.empty and each.kind <= each.POSITIONAL_OR_KEYWORD
            if name != "rng"
        ]
        if len(arrays) not in (1, 2):
            raise ValueError(
                "a rule takes (patterns), or (inputs, outputs); give its options defaults"
            )
        return arrays

    @property
    def given(self) -> Collection[str]:
        return [*self.arrays, *super().given]

    @property
    def trains_neurons(self) -> bool:
        return len(self.arrays) == 2

    @property
    def is_random(self) -> bool:
        return "rng" in self.signature

    def train_neuron(self, inputs: NDArray, outputs: NDArray, **generator: Any) -> Neuron:
        J = np.array(self.call(inputs.astype(float), outputs.astype(float), **generator), float)
        if J.shape != inputs.shape[1:]:
            raise ValueError(
                f"the rule must return couplings of shape {inputs.shape[1:]}, not {J.shape}"
            )
        if not np.isfinite(J).all():
            raise ValueError("the rule returned NaN or infinity")
        return Neuron.along(J, outputs * (inputs @ J))

    def train_network(self, patterns: PackedSpins, **generator: Any) -> Network:
        if self.trains_neurons:
            return super().train_network(patterns, **generator)
        found = self.call(patterns.unpack().astype(float), **generator)
        if not isinstance(found, Network):
            return Network.from_couplings(found, patterns)
        if np.array_equal(found.patterns.words, patterns.words):
            return replace(found, patterns=patterns)
        return Network.from_couplings(found.couplings, patterns, found.fields)


class FileCouplings(Rule):
    """Couplings that are learned already, and perhaps outside fields, from a file."""

    learns = False
    keeps_matrix = False  # no limit on N applies, since the file's matrix is already in memory

    source: Path

    @cached_property
    def _content(self) -> tuple[Any, Any]:
        """J and the fields."""
        if self.source.suffix.lower() not in (".npy", ".npz"):
            raise ValueError(
                f"{self.source.name}: save couplings with numpy.save, with "
                "numpy.savez(file, couplings=J, fields=h) or with scipy.sparse.save_npz"
            )
        try:
            loaded = np.load(self.source)  # never a pickle, which could run code
            if isinstance(loaded, np.ndarray):
                return loaded, None
            with loaded:
                if "format" in loaded:
                    return scipy.sparse.load_npz(self.source), None
                if len(loaded) == 1 or {*loaded} == {"couplings", "fields"}:
                    return loaded.get("couplings", loaded[loaded.files[0]]), loaded.get("fields")
                raise ValueError(f"it holds {', '.join(loaded)}, not `couplings` and `fields`")
        except (OSError, EOFError, ValueError, BadZipFile) as error:
            raise ValueError(f"{self.source.name}: {error}") from error

    def read(self) -> str:
        J, fields = self._content
        shape = " × ".join(f"{side:,}" for side in J.shape)
        return f"{self.source.name}: {shape} couplings{'' if fields is None else ', with fields'}"

    def check(self, p: int, N: int, kappa: float, network: bool) -> None:
        super().check(p, N, kappa, network)
        if (shape := self._content[0].shape) != (N, N):
            raise ValueError(
                f"{self.source.name} has the shape {shape}, but the patterns have {N} spins"
            )

    def train_network(self, patterns: PackedSpins) -> Network:
        J, fields = self._content
        return Network.from_couplings(J, patterns, fields)

    def network_seconds(self, p: int, N: int) -> float:
        return 1e-8 * self._content[0].size

    def network_bytes(self, p: int, N: int, cues: int) -> float:
        return 30 * self._content[0].size
