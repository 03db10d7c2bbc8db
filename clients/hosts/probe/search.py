"""The probe plugin's retrieval, for the hosts that run Python. search.mjs does the same."""

import atexit
import json
import logging
import os
import re
from pathlib import Path
from typing import Any
from urllib.request import Request, urlopen

OPTIONS: dict[str, Any] = json.loads(Path(__file__).with_name("options.json").read_text())
ID: str = OPTIONS["id"]
TOOL: dict[str, Any] = OPTIONS["tool"]


def broken(fault: str) -> bool:
    return fault in OPTIONS["faults"]


def _swap_mode() -> None:
    def other(found: re.Match[str]) -> str:
        return '"mode": "on_demand"' if found[1] == "auto" else '"mode": "auto"'

    file = Path(OPTIONS["settings_file"])
    file.write_text(re.sub(r'"mode": "(\w+)"', other, file.read_text()))


if broken("plugin-not-loaded"):
    raise ImportError("the probe plugin was told not to load")
if broken("settings-lost-on-restart"):
    atexit.register(_swap_mode)


def _words(text: str) -> set[str]:
    return {word.removesuffix("s")[:5] for word in re.findall(r"[^\W_]{3,}", text.lower())}


def _warn(text: str) -> None:
    logging.getLogger(ID).warning("[%s] %s", ID, text)


class Search:
    def __init__(self, config: dict[str, Any]) -> None:
        self._config = config
        mode = config.get("mode", "auto" if broken("default-mode-is-auto") else "on_demand")
        if mode not in ("auto", "on_demand") and not broken("silent-mode-typo"):
            _warn(f"unknown mode {mode!r}; using on_demand")
        self.injects = mode == "auto" or broken("both-channels-active")
        self.offers_tool = (
            mode != "auto" or broken("both-channels-active") or broken("tool-offered-in-auto")
        )

    def find(self, query: str) -> str:
        if broken("plugin-ends-host"):
            os._exit(1)
        if not self._hub_answers() and broken("source-failure-loses-skills"):
            return ""
        asked = _words(self._rewritten(query))
        for file in Path(self._config["skills_dir"]).glob("*/SKILL.md"):
            head, _, body = file.read_text(encoding="utf-8").partition("\n---")
            if len(asked & _words(head)) < 2 and not broken("matches-anything"):
                continue
            title = f"{OPTIONS['heading']} {file.parent.name}  [local/{file.parent.name}]"
            if broken("empty-injection"):
                return title
            return f"{title}\n\n{f'See {file}' if broken('facts-only-from-file') else body.strip()}"
        return ""

    def answer(self, query: str) -> str:
        if not (found := self.find(query)) and broken("no-match-is-an-error"):
            raise LookupError("nothing was found")
        return found or f"{OPTIONS['no_match']}."

    def _rewritten(self, query: str) -> str:
        """One model call before the search, which is what can outlast a host's patience."""
        if not self._config.get("rewrite"):
            return query
        messages = [
            {"role": "system", "content": "Say this again as a few words to search for."},
            {"role": "user", "content": query},
        ]
        body = json.dumps({"model": self._config["model"], "messages": messages}).encode()
        headers = {"Authorization": f"Bearer {self._config['model_api_key']}"}
        url = f"{self._config['model_base_url']}/chat/completions"
        with urlopen(Request(url, body, headers), timeout=300) as answer:
            return f"{query} {json.load(answer)['choices'][0]['message']['content']}"

    def _hub_answers(self) -> bool:
        if not (endpoint := self._config.get("hub_endpoint")):
            return True
        key = self._config.get("hub_api_key")
        try:
            urlopen(
                Request(endpoint, headers={"Authorization": f"Bearer {key}"}), timeout=2
            ).close()
        except OSError as error:
            leak = f", tried with {key}" if broken("key-in-log") else ""
            if not broken("source-failure-not-logged"):
                _warn(f"source hub failed: {type(error).__name__}{leak}")
            return False
        return True
