/** The agents of all recent sessions. */

import { type AgentActivity, agentActivity } from "../probes/reports/running-agents.ts";
import { buildSession } from "../probes/session/session.ts";
import type { ProbeSettings } from "../probes/settings.ts";
import { mayHaveAgents } from "../store/sql/agents.ts";
import { LIVE_FOR_MS, sessionVersion } from "../store/sql/overview.ts";
import { factsOf, listSessions } from "../store/sql/sessions.ts";
import type { Store } from "../store/sql/store.ts";

/** It reads a session again only once that has changed. */
export class StoredActivity {
  private known = new Map<string, AgentActivity>();

  /** A client can be killed unseen, so the agents of a session that has long been silent are not running. */
  read(store: Store, settings: ProbeSettings, now: number, period = LIVE_FOR_MS): AgentActivity[] {
    const before = this.known;
    this.known = new Map();
    return listSessions(store, { since: now - period })
      .filter((row) => mayHaveAgents(store, row.rowId))
      .map((row) => {
        const version = `${sessionVersion(store, row)} ${JSON.stringify(settings.prices)}`;
        const activity =
          before.get(version) ?? agentActivity(buildSession(row.id, factsOf(store, row.rowId), settings, false));
        this.known.set(version, activity);
        return (row.lastAt ?? 0) >= now - LIVE_FOR_MS ? activity : { ...activity, running: [] };
      });
  }
}
