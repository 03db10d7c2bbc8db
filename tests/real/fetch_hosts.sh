#!/usr/bin/env bash
# fetch_hosts.sh FOLDER: installs seven agent hosts and two MCP servers there from their makers'
# packages, with a Node for them. It needs micromamba, and a Python from 3.11 to 3.13.
set -euo pipefail
if ! command -v micromamba >/dev/null; then
  echo "OpenClaw needs Node 24, which is fetched with micromamba. Install that first." >&2; exit 2
fi
mkdir -p "$1"; cd "$1"
rm -rf tools openclaw-1 openclaw-2 hermes deepseek opencode codex gemini servers
micromamba create --yes --quiet --prefix "$PWD/tools" --channel conda-forge nodejs=24 uv ripgrep
PATH=$PWD/tools/bin:$PATH

from_npm() {
  npm install --prefix "$1" --ignore-scripts --omit=optional --prefer-offline \
    --no-audit --no-fund --loglevel error "${@:2}"
}
from_pypi() {
  uv venv --quiet --no-project --no-python-downloads --python '>=3.11,<3.14' "$1"
  uv pip install --quiet --python "$1" "$2"
}

installs=()
from_npm openclaw-1 openclaw@2026.7.1 & installs+=($!)
from_npm openclaw-2 openclaw@2026.8.1 & installs+=($!)
from_pypi hermes 'hermes-agent[mcp]==0.19.0' & installs+=($!)
from_pypi deepseek deepseek-harness-sdk==0.2.1rc2 & installs+=($!)
# The programs of OpenCode and Codex are optional packages, one for each platform.
from_npm opencode "opencode-$(node -p 'process.platform + "-" + process.arch')@1.19.5" &
installs+=($!)
from_npm codex --include=optional @openai/codex@0.177.3 & installs+=($!)
from_npm gemini @google/gemini-cli@0.72.0 & installs+=($!)
from_npm servers @modelcontextprotocol/server-{everything,filesystem}@2026.8.31 & installs+=($!)
status=0
for install in "${installs[@]}"; do wait "$install" || status=1; done
ln -s "$PWD"/opencode/node_modules/opencode-*/bin opencode/bin
exit $status
