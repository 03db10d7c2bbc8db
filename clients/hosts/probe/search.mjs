// The probe plugin's retrieval, for the hosts that run JavaScript. search.py does the same.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import options from "./options.js";

export const broken = (fault) => options.faults.includes(fault);

if (broken("plugin-not-loaded")) throw new Error("the probe plugin was told not to load");
if (broken("settings-lost-on-restart")) {
  const text = readFileSync(options.settings_file, "utf8");
  const other = (_, mode) => `"mode": "${mode === "auto" ? "on_demand" : "auto"}"`;
  process.once("exit", () => writeFileSync(options.settings_file, text.replace(/"mode": "(\w+)"/, other)));
}

export const { id, tool } = options;

const stem = (word) => word.replace(/s$/, "").slice(0, 5);
const words = (text) => new Set(text.toLowerCase().match(/[\p{L}\p{N}]{3,}/gu)?.map(stem));

export class Search {
  constructor(config, warn, mode = config.mode) {
    this.config = config;
    this.warn = (text) => warn(`[${id}] ${text}`);
    mode ??= broken("default-mode-is-auto") ? "auto" : "on_demand";
    if (!["auto", "on_demand"].includes(mode) && !broken("silent-mode-typo")) {
      this.warn(`unknown mode "${mode}"; using on_demand`);
    }
    this.injects = mode === "auto" || broken("both-channels-active");
    this.offersTool = mode !== "auto" || broken("both-channels-active") || broken("tool-offered-in-auto");
  }

  async find(query) {
    if (broken("plugin-ends-host")) process.exit(1);
    if (!(await this.hubAnswers()) && broken("source-failure-loses-skills")) return "";
    const asked = words(query);
    for (const folder of this.config.skillsDirs) {
      for (const name of readdirSync(folder)) {
        const file = join(folder, name, "SKILL.md");
        const [, head, body] = readFileSync(file, "utf8").match(/^---(.*?)\n---(.*)$/s);
        const shared = [...words(head)].filter((word) => asked.has(word));
        if (shared.length < 2 && !broken("matches-anything")) continue;
        const title = `${options.heading} ${name}  [local/${name}]`;
        if (broken("empty-injection")) return title;
        return `${title}\n\n${broken("facts-only-from-file") ? `See ${file}` : body.trim()}`;
      }
    }
    return "";
  }

  async answer(query) {
    const found = await this.find(query);
    if (!found && broken("no-match-is-an-error")) throw new Error("nothing was found");
    return found || `${options.no_match}.`;
  }

  async hubAnswers() {
    const { hubEndpoint, hubApiKey } = this.config;
    if (!hubEndpoint) return true;
    try {
      const headers = { Authorization: `Bearer ${hubApiKey}` };
      await fetch(hubEndpoint, { headers, signal: AbortSignal.timeout(2000) });
      return true;
    } catch (error) {
      const leak = broken("key-in-log") ? `, tried with ${hubApiKey}` : "";
      if (!broken("source-failure-not-logged")) this.warn(`source hub failed: ${error.name}${leak}`);
      return false;
    }
  }
}

export const textOf = ({ content }) =>
  typeof content === "string" ? content : (content ?? []).map((part) => part.text ?? "").join("\n");
