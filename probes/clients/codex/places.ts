/** What the path of a rollout tells. */

const ROLLOUT =
  /^(|.*[\\/])(?:archived_)?sessions[\\/](?:\d+[\\/]){0,3}rollout-[^\\/]*([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\.jsonl(?:\.zst)?$/;

/** `home` is Codex's own folder. Undefined for a rollout that was moved out of it. */
export function placeOfRollout(file: string): { home: string; thread: string } | undefined {
  const [, home, thread] = ROLLOUT.exec(file) ?? [];
  return thread ? { home: home?.slice(0, -1) || ".", thread } : undefined;
}
