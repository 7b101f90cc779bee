/** Sessions with something to tell, written into a sandbox. */

import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { REPOSITORY, until } from "./sandbox.ts";
import { FABLE, OPUS } from "./scenarios.ts";
import { review, Transcript } from "./transcript.ts";

export const HOSTILE = "<img src=x onerror=alert(1)> <!channel> @everyone ``` [a](http://example.invalid) *b*";

export function place(box, { files }) {
  for (const [path, content] of Object.entries(files)) box.append(path, content);
}

/** The files of a run that was recorded from the real client. */
export function recorded(name) {
  const root = join(REPOSITORY, "test/fixtures/runs/claude-2.1.358", name, "projects");
  const paths = readdirSync(root, { recursive: true }).filter((path) => statSync(join(root, path)).isFile());
  return { files: Object.fromEntries(paths.map((path) => [path, readFileSync(join(root, path), "utf8")])) };
}

export function justNow(common = {}, agoMs = 60_000) {
  return new Transcript(undefined, { now: Date.now() - agoMs }, common);
}

/** One warning. */
export function flagged(session = justNow()) {
  return session.turn().prompt().fallback().reply(OPUS);
}

/** A switch, and an agent whose launch it withdrew. */
export function strayAgent(description, session = justNow()) {
  session.turn().prompt();
  session.agent(review("secrets", { description })).reply(FABLE);
  return session.fallback().reply(OPUS);
}

/** The same, after which the first of `count` agents repeats the stray one. */
export function crowd(count, session = justNow({}, 600_000)) {
  session.turn().prompt();
  session.agent(review("part 0")).reply(FABLE);
  const launches = Array.from({ length: count }, (_, index) => review(`part ${index}`));
  session.fallback().reply(OPUS, launches);
  for (const launch of launches) {
    session.agent(launch).run("ls", OPUS).reply(OPUS);
    session.result(launch);
  }
  return session;
}

/** Resolves when every sink has dealt with this many alerts. */
export function delivered(daemon, alerts) {
  return until(async () => {
    const { lastSeq, sinks } = await daemon.status();
    return lastSeq >= alerts && sinks.every((sink) => sink.position === lastSeq);
  });
}
