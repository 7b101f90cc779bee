/** What stands above every view: the link to the daemon, the banners, and the tab's title. */

import { useContext, useLayoutEffect } from "preact/hooks";
import { plural } from "../../probes/util/text.ts";
import { describeUnreadable } from "../format.ts";
import type { Link } from "./client.ts";
import { CurrentLink, useApi, useTick } from "./hooks.ts";
import type { Attention, Health } from "./shapes.ts";

const LINK_WORDS: Record<Link, string> = {
  connecting: "Connecting",
  live: "Live",
  lost: "Disconnected",
  "signed-out": "Not signed in",
};

/** The status takes the daemon no time, so one that is this late means that it is frozen. */
const STATUS_LIMIT_MS = 10_000;
/** A shorter backlog is gone before it can be read about. */
const LEAST_BACKLOG = 21;

function troublesIn({ storeTrouble, unreadable = [], watcherTrouble, settingsTrouble, sinks }: Health): string[] {
  return [
    ...(storeTrouble ? [`Cannot write the store: ${storeTrouble}.`] : []),
    ...describeUnreadable(unreadable),
    ...(watcherTrouble ? [`Alerts may be late, as the file watcher is not working: ${watcherTrouble}.`] : []),
    ...(settingsTrouble ? [`The last good settings are in force: ${settingsTrouble}`] : []),
    ...sinks.flatMap(({ name, error }) => (error ? [`Cannot send alerts to ${name}: ${error}.`] : [])),
  ];
}

/** It polls, because trouble changes nothing in the store, and a hidden tab has no stream of changes. */
export function Header({ revision, title }: { revision: number; title: string }) {
  const stream = useContext(CurrentLink);
  const tick = useTick();
  const status = useApi<Health>("/api/status", tick, { limitMs: STATUS_LIMIT_MS });
  const attention = useApi<Attention>("/api/attention", tick + revision);
  const link = status.link ?? stream;
  const isConnected = link === "live" || link === "connecting";
  const { data: health } = status;
  const failure = attention.link ? undefined : attention.error;
  const troubles = isConnected ? [...(health ? troublesIn(health) : []), ...(failure ? [failure] : [])] : [];
  const count = attention.data?.sessions ? `${attention.data.sessions} to look at` : "";
  const parts = [
    isConnected ? count : LINK_WORDS[link],
    troubles.length > 0 && "Trouble",
    link !== "signed-out" && title,
    "swapwatch",
  ];
  const tabTitle = parts.filter(Boolean).join(" · ");
  useLayoutEffect(() => {
    document.title = tabTitle;
  }, [tabTitle]);
  const backlog = isConnected ? (health?.backlog ?? 0) : 0;
  return (
    <>
      <header>
        <a href="/#" class="brand">
          swapwatch
        </a>
        <span role="status" class={`link ${link}`}>
          {LINK_WORDS[link]}
        </span>
      </header>
      <div class="banners">
        {link === "lost" && (
          <p role="alert" class="banner lost">
            Lost the daemon, so this page may be out of date. It reconnects by itself once <code>swapwatch start</code>{" "}
            runs on this port.
          </p>
        )}
        {troubles.map((words) => (
          <p class="banner" key={words}>
            {words}
          </p>
        ))}
        {backlog >= LEAST_BACKLOG && <p class="banner">Still reading: {plural(backlog, "file")} to go.</p>}
      </div>
    </>
  );
}
