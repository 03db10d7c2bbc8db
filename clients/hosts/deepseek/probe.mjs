// The probe plugin for DeepSeek Harness.
import { randomUUID } from "node:crypto";
import schema from "@deepseek-ai/schemastery";
import { broken, id, Search, textOf, tool } from "./search.js";

export const name = id;
export const inject = ["agents", "tools"];
export const Config = schema.object({
  mode: broken("silent-mode-typo") ? schema.string() : schema.union(["auto", "on_demand"]),
});

export function apply(ctx, config) {
  const search = new Search(config, (text) => ctx.logger(id).warn(text));
  if (search.offersTool) {
    ctx.tools.register({
      ...tool,
      output: { schema: { type: "string" }, render: (_, text) => [{ type: "text", text }] },
      execute: ({ query }) => search.answer(query),
    });
  }
  if (!search.injects) return;
  ctx.on("agent/pre-step", async ({ messages }, next) => {
    const decision = await next();
    const query = messages.map(textOf).join("\n");
    const text = decision.kind === "reject" || !query ? "" : await search.find(query);
    if (!text) return decision;
    const source = { kind: id, form: "instructions" };
    const added = { id: randomUUID(), role: "user", content: [{ type: "text", text }], source };
    return { ...decision, messages: [...decision.messages, added] };
  });
}
