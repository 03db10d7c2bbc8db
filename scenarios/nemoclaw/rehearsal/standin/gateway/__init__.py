"""The OpenShell gateway: its state, its network policy and its proxy."""

from .gateway import OPENSHELL_CONFIG, Gateway

__all__ = ["OPENSHELL_CONFIG", "Gateway"]
