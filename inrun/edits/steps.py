"""A file's text together with the steps that inrun took in it. Pure."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import msgspec

from inrun.edits.disk import digest
from inrun.edits.json_patches import ListItem, Setting, prune
from inrun.edits.marked_block import MarkedBlock
from inrun.edits.patch import Keys
from inrun.edits.toml_setting import TomlSetting

Patch = Setting | TomlSetting | ListItem | MarkedBlock


def _shared_length(first: str, second: str) -> int:
    differences = (i for i, (one, other) in enumerate(zip(first, second, strict=False)) if one != other)
    return next(differences, min(len(first), len(second)))


class Splice(msgspec.Struct, frozen=True):
    start: int
    end: int
    text: str

    @classmethod
    def between(cls, source: str, goal: str) -> "Splice":
        head = _shared_length(source, goal)
        tail = _shared_length(source[head:][::-1], goal[head:][::-1])
        return cls(head, len(source) - tail, goal[head : len(goal) - tail])

    def applied_to(self, source: str) -> str:
        return source[: self.start] + self.text + source[self.end :]


class EditStep(msgspec.Struct, frozen=True):
    feature: str
    patch: Patch
    replaced: str | None
    digest_after: str | None
    inverse: Splice


class Trail(msgspec.Struct, frozen=True):
    """All that the journal keeps about one patched file."""

    steps: tuple[EditStep, ...] = ()
    created_file: bool = False
    # Not kept per step: the feature that created one may leave before another that uses it.
    created_containers: tuple[Keys, ...] = ()


@dataclass(frozen=True)
class Document:
    text: str | None
    trail: Trail
    has_edited_part: bool = False
    """An undo left a part in, because the user had changed it."""

    def with_patch(self, feature: str, patch: Patch) -> "Document":
        before = self.text or ""
        patched = patch.put(before, self._earlier(feature, patch))
        if patched.text == before:
            return self
        inverse = Splice.between(patched.text, before)
        trail = Trail(
            (*self.trail.steps, EditStep(feature, patch, patched.replaced, digest(patched.text), inverse)),
            self.trail.created_file or self.text is None,
            tuple(dict.fromkeys(self.trail.created_containers + patched.containers)),
        )
        return replace(self, text=patched.text, trail=trail)

    def without(self, feature: str | None, slots: Collection[Keys] | None = None) -> "Document":
        """Takes back one feature's steps, or all for None, newest first. With `slots`, only those there."""
        document = self
        while indexes := [
            i
            for i, step in enumerate(document.trail.steps)
            if feature in (None, step.feature) and (slots is None or step.patch.slot in slots)
        ]:
            document = document._rewound(indexes[-1]) or document._unpicked(indexes[-1])
        if document.text is None or document is self:
            return document
        text, containers = prune(document.text, document.trail.created_containers)
        is_gone = not text and document.trail.created_file
        trail = msgspec.structs.replace(document.trail, created_containers=containers)
        return replace(document, text=None if is_gone else text, trail=trail)

    def _rewound(self, index: int) -> "Document | None":
        """Goes back to the bytes before that step and redoes the later ones. None after a user's edit."""
        text, steps = self.text, self.trail.steps
        for step in reversed(steps[index:]):
            if text is None or digest(text) != step.digest_after:
                return None
            text = step.inverse.applied_to(text)
        document = self._holding(text, steps[:index])
        for step in steps[index + 1 :]:
            document = document.with_patch(step.feature, step.patch)
        return document

    def _unpicked(self, index: int) -> "Document":
        steps = self.trail.steps
        step, others = steps[index], steps[:index] + steps[index + 1 :]
        if self.text is None:
            return self._holding(None, others)
        text = step.patch.take_back(self.text, step.replaced)
        if text is None:
            return replace(self._holding(self.text, others), has_edited_part=True)
        return self._holding(text, others)

    def _holding(self, text: str | None, steps: tuple[EditStep, ...]) -> "Document":
        return replace(self, text=text, trail=msgspec.structs.replace(self.trail, steps=steps))

    def _earlier(self, feature: str, patch: Patch) -> Patch | None:
        earlier = None
        for step in self.trail.steps:
            overlaps = all(ours == theirs for ours, theirs in zip(patch.slot, step.patch.slot, strict=False))
            if overlaps and step.feature != feature:
                # Neither could be undone alone.
                raise ValueError(f"{feature} and {step.feature} both change {patch.slot} in {patch.path}")
            if step.patch.slot == patch.slot:
                earlier = step.patch
        return earlier
