// The probe plugin for both generations of OpenClaw.
import options from "./options.js";
import { id, Search, tool } from "./search.js";

const contextEngine = (search) => ({
  info: {
    id,
    name: id,
    ownsCompaction: false,
    // Without these the host falls back to its own engine.
    transcriptSemantics: {
      currentTurnFence: "before-current-turn-entry-v1",
      turnAdvancementIdempotency: "atomic-idempotent-v1",
    },
  },
  ingest: async () => ({ ingested: false }),
  compact: async () => ({ ok: true, compacted: false }),
  commitTurn: async () => ({ status: "committed" }),
  async assemble({ prompt, messages }) {
    const text = await search.find(prompt ?? "");
    const added = text ? [{ role: "user", content: [{ type: "text", text }], timestamp: Date.now() }] : [];
    return { messages: [...messages, ...added], estimatedTokens: text.length };
  },
});

export default {
  id,
  name: id,
  register(api) {
    const config = api.pluginConfig;
    const mode = process.env.SKILLSEARCH_MODE || config.mode;
    const search = new Search(config, (text) => api.logger.warn(text), mode);
    if (search.offersTool) {
      api.registerTool({
        ...tool,
        label: tool.name,
        async execute(_, { query }) {
          return { content: [{ type: "text", text: await search.answer(query) }], details: {} };
        },
      });
    }
    if (search.injects && options.host === "openclaw-1") {
      api.on("before_prompt_build", async ({ prompt }) => ({ prependContext: await search.find(prompt) }));
    } else if (search.injects) {
      api.registerContextEngine(id, () => contextEngine(search));
    }
  },
};
