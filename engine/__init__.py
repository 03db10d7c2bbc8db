"""The authoring API."""
