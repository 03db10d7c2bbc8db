"""From packs and a selection to a plan: loading, selecting, compiling and sharding.

Nothing here touches a target.
"""
