"""The model of NemoClaw for exploration, and the default walks through it."""
