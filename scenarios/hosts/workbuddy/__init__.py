"""WorkBuddy is a desktop application with no headless path, so its cases are checklists."""

from .cases import SCENARIOS

__all__ = ["SCENARIOS"]
