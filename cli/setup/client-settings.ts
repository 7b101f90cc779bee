/** Adds swapwatch to a client's settings, and takes it out again. Values in, values out. */

import { type Json, object, objects, text } from "../../probes/util/json.ts";
import { isEmbedded, readHookCommand, readStatusLineCommand } from "./commands.ts";

/** The client gives up on a hook after this long, so that not even a hung disk can hold a session. */
const HOOK_TIMEOUT_SECONDS = 10;

export interface Wanted {
  events: string[];
  hookCommand: string;
  statusLineCommand(own: string | undefined): string;
}

function allHooks(settings: Json): { event: string; command: unknown }[] {
  return Object.entries(object(settings.hooks)).flatMap(([event, groups]) =>
    objects(groups)
      .flatMap((group) => objects(group.hooks))
      .map(({ command }) => ({ event, command })),
  );
}

export function installedHooks(settings: Json) {
  return allHooks(settings).flatMap((hook) => {
    const ours = readHookCommand(hook.command);
    return ours ? [{ ...ours, ...hook }] : [];
  });
}

/** The keys under which the user has built swapwatch into a command of their own. */
export function embeddingKeys(settings: Json): string[] {
  return [
    ...allHooks(settings).flatMap(({ event, command }) => (isEmbedded(command) ? [`hooks.${event}`] : [])),
    ...(isEmbedded(object(settings.statusLine).command) ? ["statusLine"] : []),
  ];
}

function withKey(table: Json, key: string, value: unknown): Json {
  return Object.fromEntries(Object.entries({ ...table, [key]: value }).filter(([, it]) => it !== undefined));
}

function withoutHooksIn(groups: unknown[], goes: (command: unknown) => boolean): unknown[] {
  return groups.flatMap((group) => {
    const { hooks } = object(group);
    if (!Array.isArray(hooks)) return [group];
    const kept = hooks.filter((hook) => !goes(object(hook).command));
    return kept.length === 0 && hooks.length > 0 ? [] : [{ ...object(group), hooks: kept }];
  });
}

/** A list that this empties goes too, unless `original` had it. */
function withoutOurHooks(hooks: Json, original: Json, stays: (event: string, command: unknown) => boolean): Json {
  return Object.entries(hooks).reduce((table, [event, groups]) => {
    if (!Array.isArray(groups) || groups.length === 0) return table;
    const kept = withoutHooksIn(groups, (command) => readHookCommand(command) !== undefined && !stays(event, command));
    return withKey(table, event, kept.length > 0 || event in original ? kept : undefined);
  }, hooks);
}

export function ownStatusLine(settings: Json): string | undefined {
  const { command } = object(settings.statusLine);
  const ours = readStatusLineCommand(command);
  return ours ? ours.own : text(command);
}

export function withHooks(settings: Json, wanted: Omit<Wanted, "statusLineCommand">): Json {
  const isCurrent = (event: string, command: unknown): boolean =>
    wanted.events.includes(event) && command === wanted.hookCommand;
  const present = installedHooks(settings).filter(({ event, command }) => isCurrent(event, command));
  const hooks = { ...withoutOurHooks(object(settings.hooks), {}, isCurrent) };
  for (const event of wanted.events.filter((event) => !present.some((hook) => hook.event === event))) {
    const groups = hooks[event];
    const ours = { hooks: [{ type: "command", command: wanted.hookCommand, timeout: HOOK_TIMEOUT_SECONDS }] };
    hooks[event] = [...(Array.isArray(groups) ? groups : []), ours];
  }
  return { ...settings, hooks };
}

export function withSwapwatch(settings: Json, wanted: Wanted): Json {
  const own = ownStatusLine(settings);
  const command = isEmbedded(own) ? own : wanted.statusLineCommand(own);
  const statusLine = { type: "command", ...object(settings.statusLine), command };
  return { ...withHooks(settings, wanted), statusLine };
}

/** `original` is what the settings were before `install`, as far as that is known. */
export function withoutSwapwatch(settings: Json, original: Json): Json {
  let result = settings;
  if (installedHooks(settings).length > 0) {
    const hooks = withoutOurHooks(object(settings.hooks), object(original.hooks), () => false);
    result = withKey(result, "hooks", Object.keys(hooks).length > 0 || original.hooks ? hooks : undefined);
  }
  const statusLine = object(settings.statusLine);
  const ours = readStatusLineCommand(statusLine.command);
  if (ours)
    result = withKey(result, "statusLine", ours.own === undefined ? undefined : { ...statusLine, command: ours.own });
  return result;
}

/** `was` is the value that the pause replaced. */
export function withoutPause(settings: Json, was: unknown): Json {
  return settings.switchModelsOnFlag === false ? withKey(settings, "switchModelsOnFlag", was) : settings;
}
