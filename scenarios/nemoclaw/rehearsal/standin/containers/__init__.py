"""Sandbox containers: their folders, their file permissions, and commands run in them."""

from .container import Container

__all__ = ["Container"]
