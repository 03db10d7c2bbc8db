"""Compares a tool's result, as the server sent it, with what the model was given."""

import json
from collections.abc import Iterator

from ....clients.wire.messages import as_object, as_text, leaves_of, objects_in
from ....engine import Json
from ..delivery import Loss, holds, loss_of
from ..findings import Finding

_MOST_VALUES = 2000


def _text_blocks(result: Json) -> list[str]:
    blocks = (block for block in objects_in(result.get("content")) if block.get("type") == "text")
    return [text for block in blocks if (text := as_text(block.get("text"))).strip()]


def _resources(result: Json) -> list[Json]:
    return objects_in([block.get("resource") for block in objects_in(result.get("content"))])


def _resource_texts(result: Json) -> list[str]:
    return [text for each in _resources(result) if (text := as_text(each.get("text"))).strip()]


def texts_of(result: Json) -> list[str]:
    """List all the text in a result: its blocks, its resources, and its structured content."""
    structured = as_text(result.get("structuredContent"))
    return [*_text_blocks(result), *_resource_texts(result), *filter(None, [structured])]


def media_in(result: Json) -> int:
    """Count the images, sounds and binary resources."""
    kinds = [block.get("type") for block in objects_in(result.get("content"))]
    blobs = sum("blob" in resource for resource in _resources(result))
    return kinds.count("image") + kinds.count("audio") + blobs


def _missing_values(value: object, received: str) -> list[str]:
    """Hosts lay JSON out as they like, so its values are sought one by one."""
    leaves = (leaf for leaf in leaves_of(value) if not isinstance(leaf, bool | None))
    texts = list(dict.fromkeys(as_text(leaf).removesuffix(".0") for leaf in leaves))
    texts = texts or list(as_object(value))  # it holds only booleans and nulls
    sample = texts[:: len(texts) // _MOST_VALUES + 1] + texts[-1:]
    return [
        t for t in dict.fromkeys(sample) if not (holds(received, t) or holds(received, t + ".0"))
    ]


def _loss_of_text(text: str, received: str, structured: object) -> Loss | None:
    if not (loss := loss_of(text, received)):
        return None
    try:
        is_copy = structured is not None and json.loads(text) in (
            structured,
            _unwrapped(structured),
        )
    except (ValueError, RecursionError):
        is_copy = False
    return None if is_copy and not _missing_values(structured, received) else loss


def _unwrapped(structured: object) -> object:
    """Some SDKs put a value that is not an object under one key."""
    values = list(as_object(structured).values())
    return values[0] if len(values) == 1 else structured


def compare_result(result: Json, received: str, media: int) -> Iterator[Finding]:
    """Yield what the host dropped or cut. `media` counts the images that the model was sent."""
    structured, texts = result.get("structuredContent"), _text_blocks(result)
    missing = [] if structured is None else _missing_values(structured, received)
    losses = [loss for text in texts if (loss := _loss_of_text(text, received, structured))]
    if losses and structured is not None and not missing and losses[0].is_total:
        yield Finding(
            f"The host gave the model only the structuredContent, and dropped the text "
            f"{_excerpt(losses[0].sent)}. Put all that the model needs into structuredContent too.",
            breaks=True,
        )
        return
    if losses:
        yield _cut("The result's text", losses[0])
    for loss in filter(None, (loss_of(text, received) for text in _resource_texts(result))):
        if not loss.is_total:
            yield _cut("The embedded resource", loss)
            continue
        text = f"The host dropped the embedded text resource {_excerpt(loss.sent)}."
        yield Finding(f"{text} Return its text in a text block too.", breaks=True)
    if missing and not losses:
        yield _lost_structure(structured, missing, received, has_text=bool(texts))
    links = [b for b in objects_in(result.get("content")) if b.get("type") == "resource_link"]
    if gone := [uri for b in links if not holds(received, uri := as_text(b.get("uri")))]:
        text = f"The host dropped the resource link {_excerpt(gone[0])}."
        yield Finding(f"{text} Name it in a text block too.", breaks=not texts_of(result))
    if (sent := media_in(result)) > media:
        yield Finding(
            f"The host dropped {sent - media} of the result's {sent} images or other binary parts. "
            "It may do so because it does not know the model. Describe them in text too."
        )


def _lost_structure(
    structured: object, missing: list[str], received: str, has_text: bool
) -> Finding:
    if has_text:
        return Finding(
            f"The host dropped the structuredContent, whose value {_excerpt(missing[0])} is not in "
            "the text. If the model needs it, put the same JSON into a text block."
        )
    if (loss := loss_of(as_text(structured), received)) and not loss.is_total:
        return _cut("The structuredContent", loss)
    text = "The result has only structuredContent, and the host dropped it."
    return Finding(f"{text} Put the same JSON into a text block too.", breaks=True)


def _cut(subject: str, loss: Loss) -> Finding:
    advice = "See the wire record for what the host made of it."
    if loss.is_cut and not loss.is_total:
        advice = "Return less at a time, for example in pages."
    return Finding(f"{subject} did not reach the model whole: {loss}. {advice}", breaks=True)


def _excerpt(text: str) -> str:
    line = " ".join(text.split())
    return json.dumps(line if len(line) <= 60 else f"{line[:57]}...", ensure_ascii=False)
