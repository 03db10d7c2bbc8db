"""The fake outside world: the inference provider, the messaging services and Ollama."""
