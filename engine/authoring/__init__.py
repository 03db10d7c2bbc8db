"""What a pack is written with: steps, parts, scenarios, faults and retry policies.

These are plain, frozen declarations. Nothing here runs a step or touches a target.
"""
