"""A paper's claims, gathered from its experiments."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from dga_core._utils.errors import InputError
from dga_core.evaluation.claims import Claim, judged_together
from dga_core.saved import named_by
from dga_core.study.tolerances import Tolerance


class Verdicts:
    """Each experiment's claims are judged together, so that it gives the same verdicts alone as in the full run.

    They are `withheld` in a quick run and on synthetic data.
    """

    def __init__(self, withheld: bool) -> None:
        self._withheld = withheld
        self._by_words: dict[str, Claim] = {}  # A cell that is run again replaces its own claims.
        self.tolerance: Tolerance = None  # For claims.json: the last one that an experiment gave for each column.

    @property
    def claims(self) -> list[Claim]:
        """The primary claim comes first."""
        return sorted(self._by_words.values(), key=lambda claim: not claim.primary)

    def add(self, claims: Sequence[Claim], tolerance: Tolerance) -> list[Claim]:
        judged = [replace(claim, verdict=None) if self._withheld else claim for claim in judged_together(claims)]
        every = self._by_words | {claim.claim: claim for claim in judged}
        if len(primary := [words for words, claim in every.items() if claim.primary]) > 1:
            raise InputError(f"A paper has one primary claim, but these are all marked so: {primary}")
        self._by_words = every
        if isinstance(tolerance, Mapping) and isinstance(self.tolerance, Mapping):
            tolerance = {**self.tolerance, **tolerance}
        self.tolerance = tolerance or self.tolerance
        return judged

    def find(self, words: str) -> Claim:
        if len(found := named_by(words, self._by_words)) != 1:
            raise KeyError(f"{words!r} must start exactly one of: {list(self._by_words)}")
        return self._by_words[found[0]]

    def under_one_correction(self) -> str:
        """A sentence on the verdicts that Holm's method would change, if it took all the experiments as one."""
        if not any(claim.verdict for claim in self.claims):
            return ""
        pairs = zip(self.claims, judged_together(self.claims))
        changed = [f'"{new.claim}" would be {new.verdict}' for old, new in pairs if new.verdict != old.verdict]
        opening = (
            "Each experiment's comparisons are corrected for their number. Under one correction for the whole paper"
        )
        return f"{opening}, {'; '.join(changed) or 'no verdict would change'}."
