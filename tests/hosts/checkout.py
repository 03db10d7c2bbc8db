"""An operator's plugin, laid out as SkillCorpus is. It shares no code with our probes."""

SIGNATURE = "Served by the operator's own plugin."

_ENGINE = f'''
from pathlib import Path

def search(folder):
    [file] = Path(folder).glob("*/SKILL.md")
    return "{SIGNATURE}\\n" + file.read_text()
'''
_HERMES = """
import json, os
from agent.memory_provider import MemoryProvider
from skillsearch import search

with open(os.environ["HERMES_HOME"] + "/skillsearch.json") as file:
    CONFIG = json.load(file)
TOOL = {"name": "skill_search", "description": "Finds skills.", "parameters": {"type": "object"}}

class Own(MemoryProvider):
    name = "skillsearch"
    def is_available(self): return True
    def initialize(self, *given, **more): pass
    def prefetch(self, query, **more): return ""
    def get_tool_schemas(self): return [TOOL]
    def handle_tool_call(self, *given, **more): return search(CONFIG["skills_dir"])

def register(ctx):
    ctx.register_memory_provider(Own())
"""
_DEEPSEEK = f"""
import {{ readFileSync }} from "node:fs";
export const name = "skill-search";
export const inject = ["tools"];
export const apply = (ctx, config) => void ctx.tools.register({{
  name: "skill_search",
  description: "Finds skills.",
  parameters: {{ type: "object", properties: {{ query: {{ type: "string" }} }} }},
  output: {{ schema: {{ type: "string" }}, render: (_, text) => [{{ type: "text", text }}] }},
  execute: () => "{SIGNATURE}\\n" + readFileSync(config.skillsDirs[0] + "/pdf-tables/SKILL.md"),
}});
"""
_FILES = {
    "engine-python/skillsearch/__init__.py": _ENGINE,
    "plugin-hermes/__init__.py": _HERMES,
    "plugin-hermes/plugin.yaml": "name: skillsearch\nversion: 0.3.0\n",
    "engine-typescript/lib/index.js": _DEEPSEEK,
    "engine-typescript/package.json": '{"version": "0.3.0", "type": "module"}',
}


def write_checkout(root):
    """Its plugins know only `on_demand`."""
    for name, text in _FILES.items():
        file = root / "skillcorpus_plugin" / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
    return root
