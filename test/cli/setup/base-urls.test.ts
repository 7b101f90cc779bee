import { expect } from "vitest";
import { BASE_URL_SETTINGS } from "../../../cli/setup/base-urls.ts";
import { test } from "../../support/test.ts";

const [, { write }] = BASE_URL_SETTINGS;
const KEY = "model_providers.mine.base_url";

test.for([
  ["openai_base_url", undefined, 'model = "a"\r\n[profiles.b]\r\nopenai_base_url = "http://b"\r\n'],
  ["openai_base_url", "http://a", '# openai_base_url = "http://a"\nopenai_base_url="http://a" # mine\n'],
  [KEY, "http://a", '[model_providers.other]\nbase_url = "http://a"\n[model_providers.mine]\nbase_url = "http://a"\n'],
  [KEY, "http://a", 'model_providers.mine = { name = "Mine", base_url = "http://a" }\n'],
])("%s is set in config.toml and put back to %s, byte for byte", ([key, was, source]) => {
  const changed = write(source, key, "http://proxy", "config.toml");
  expect(changed.match(/proxy/g)).toHaveLength(1);
  expect(write(changed, key, was, "config.toml")).toBe(source);
});

test.for([
  ["already names the proxy", { ANTHROPIC_BASE_URL: "http://localhost:7928" }],
  ["CLAUDE_CODE_USE_BEDROCK is set", { CLAUDE_CODE_USE_BEDROCK: "1" }],
  ["add 127.0.0.1 to NO_PROXY", { HTTPS_PROXY: "http://127.0.0.1:9" }],
  ["holds a login", { ANTHROPIC_BASE_URL: "http://me:secret@127.0.0.1:9" }],
  ["runs no services", {}],
])("install --proxy changes nothing, and says: %s", async ([reason, env], { box }) => {
  const { code, stderr } = await box.run(["install", "--yes", "--proxy", "claude"], { env });
  expect([code > 0, stderr, box.read(".claude/settings.json")]).toEqual([true, expect.stringContaining(reason), ""]);
});
