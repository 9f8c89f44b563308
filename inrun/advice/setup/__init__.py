"""`inrun setup`: what each level would save, and the changes that it takes."""

from inrun.advice.setup.levels import level_in_force

__all__ = ["level_in_force"]
