"""The cases P1 to P6: did the host load a retrieval plugin, and did its skill reach the model?"""
