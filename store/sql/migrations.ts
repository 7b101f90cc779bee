/** The schema. Each entry takes a store one version up, in one transaction. A released entry never changes. */

import type Database from "better-sqlite3";
import { firstKeyHash, firstPacking } from "./first-packing.ts";

/** SQL, or a function where SQL cannot do it. */
export type Migration = string | ((db: Database.Database) => void);

const COUNTED = "session, quarter, tool, class, model, outcome, denial, withdrawn, repeated";
const countedValues = (row: "new" | "old"): string =>
  `${row}.session, coalesce(${row}.at, 0) / 900000, ${row}.tool, ${row}.class, coalesce(${row}.model, ''), ${row}.outcome,
   coalesce(${row}.denial, ''), ${row}.withdrawn, ${row}.repeats IS NOT NULL`;
const count = (row: "new" | "old", step: 1 | -1): string =>
  `INSERT INTO call_counts VALUES (${countedValues(row)}, ${step}) ON CONFLICT DO UPDATE SET calls = calls + ${step};`;
const packedField = (name: string): string => `f.body ->> (t.body ->> '${name}')`;
const iso = (column: string): string => `strftime('%Y-%m-%dT%H:%M:%fZ', ${column} / 1000.0, 'unixepoch')`;
const bump = (name: string, labels: string, when = "true"): string =>
  `INSERT INTO counters SELECT '${name}', ${labels}, 1 WHERE ${when} ON CONFLICT DO UPDATE SET total = total + 1;`;
const fieldsOf = (body: string, fields: string[]): string =>
  `json_array(${fields.map((field) => `${body} ->> '$.${field}'`)})`;
/** A finding is stored again at every change, and counts again only when these fields change. */
const bumpFinding = (name: string, fields: string[], when = "true"): string =>
  bump(
    name,
    fieldsOf("new.body", fields),
    `${when} AND NOT EXISTS (SELECT 1 FROM finding_rows WHERE session = new.session AND key = new.key
       AND ${fieldsOf("body", fields)} = ${fieldsOf("new.body", fields)})`,
  );
const ran = (row: "new" | "old"): string => `(${row}.outcome IN ('ran', 'failed') AND ${row}.class != 'agent')`;

const FIRST_SCHEMA = `
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO meta VALUES ('store', lower(hex(randomblob(8))));

-- Folders whose history has been told from what came later.
CREATE TABLE roots (path TEXT PRIMARY KEY) WITHOUT ROWID;

CREATE TABLE files (
  id INTEGER PRIMARY KEY,
  path TEXT NOT NULL UNIQUE,
  signature TEXT,              -- size, time and inode when it was last read to its end
  decoder TEXT,
  cursor TEXT NOT NULL
);

CREATE TABLE file_problems (
  file INTEGER NOT NULL, line INTEGER NOT NULL, reason TEXT NOT NULL,
  PRIMARY KEY (file, line, reason)
) WITHOUT ROWID;

CREATE TABLE session_rows (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL UNIQUE,
  client TEXT, client_version TEXT, project TEXT,
  first_at INTEGER, last_at INTEGER, ended_at INTEGER,
  model TEXT, chosen TEXT, displaced_by TEXT,
  agents_ran INTEGER NOT NULL DEFAULT 0, agents_recorded INTEGER NOT NULL DEFAULT 0,
  lower_bound TEXT,
  stale INTEGER NOT NULL DEFAULT 0   -- it has facts that the probes have yet to see
);
CREATE INDEX sessions_by_time ON session_rows (last_at);
CREATE INDEX stale_sessions ON session_rows (id) WHERE stale;

CREATE TABLE session_files (session INTEGER NOT NULL, file INTEGER NOT NULL, PRIMARY KEY (session, file)) WITHOUT ROWID;

CREATE TABLE facts (
  id INTEGER PRIMARY KEY,
  key TEXT NOT NULL,
  session INTEGER NOT NULL,
  thread TEXT NOT NULL,        -- '' for the main thread
  lane INTEGER NOT NULL, position REAL NOT NULL, line INTEGER NOT NULL,
  weight INTEGER NOT NULL,
  inherited INTEGER NOT NULL,
  body TEXT NOT NULL,
  UNIQUE (key, session)
);
CREATE INDEX facts_in_order ON facts (session, thread, lane, position, line);
CREATE INDEX weighty_facts ON facts (session) WHERE weight > 0;
CREATE INDEX markers ON facts (session, thread, position) WHERE weight >= 3;

CREATE TABLE ledger (
  session INTEGER NOT NULL, id TEXT NOT NULL, agent TEXT, at INTEGER,
  tool TEXT NOT NULL, class TEXT NOT NULL,   -- 'agent' for a launch
  label TEXT NOT NULL, model TEXT, outcome TEXT NOT NULL, denial TEXT,
  withdrawn INTEGER NOT NULL DEFAULT 0, repeats TEXT,
  PRIMARY KEY (session, id)
) WITHOUT ROWID;
CREATE INDEX ledger_by_time ON ledger (at);
CREATE INDEX marked_calls ON ledger (session) WHERE withdrawn OR repeats IS NOT NULL;

-- The ledger by quarter of an hour, so that counting a million calls does not read them.
CREATE TABLE call_counts (
  session INTEGER, quarter INTEGER, tool TEXT, class TEXT, model TEXT, outcome TEXT, denial TEXT,
  withdrawn INTEGER, repeated INTEGER, calls INTEGER NOT NULL,
  PRIMARY KEY (${COUNTED})
) WITHOUT ROWID;
CREATE TRIGGER count_new_call AFTER INSERT ON ledger BEGIN ${count("new", 1)} END;
CREATE TRIGGER count_changed_call AFTER UPDATE ON ledger BEGIN ${count("old", -1)} ${count("new", 1)} END;
CREATE TRIGGER count_removed_call AFTER DELETE ON ledger BEGIN ${count("old", -1)} END;
CREATE TRIGGER drop_empty_count AFTER UPDATE ON call_counts WHEN new.calls = 0 BEGIN
  DELETE FROM call_counts WHERE (${COUNTED}) = (${COUNTED.replace(/\w+/g, "new.$&")});
END;

CREATE TABLE agent_rows (session INTEGER NOT NULL, id TEXT NOT NULL, body TEXT NOT NULL, PRIMARY KEY (session, id)) WITHOUT ROWID;

CREATE TABLE finding_rows (
  session INTEGER NOT NULL,
  key TEXT NOT NULL,           -- the id that the probes give it; the body keeps the id that it was first known by
  announced INTEGER NOT NULL,  -- false for history
  body TEXT NOT NULL,
  PRIMARY KEY (session, key)
) WITHOUT ROWID;

CREATE TABLE alert_rows (seq INTEGER PRIMARY KEY AUTOINCREMENT, at INTEGER NOT NULL, session INTEGER NOT NULL, body TEXT NOT NULL);

CREATE INDEX alerts_by_session ON alert_rows (session);

CREATE TABLE sinks (
  name TEXT PRIMARY KEY,
  position INTEGER NOT NULL,   -- every alert up to here is dealt with
  failures INTEGER NOT NULL DEFAULT 0,
  error TEXT                   -- why the last try failed, until one succeeds
) WITHOUT ROWID;

CREATE TABLE mutes (id INTEGER PRIMARY KEY, session TEXT, project TEXT, kind TEXT, since INTEGER NOT NULL, until INTEGER NOT NULL);

-- For /metrics. Prometheus takes any fall for a restart, so neither a withdrawal nor a prune takes from these.
CREATE TABLE counters (name TEXT NOT NULL, labels TEXT NOT NULL, total INTEGER NOT NULL, UNIQUE (name, labels));
CREATE TRIGGER bump_finding BEFORE INSERT ON finding_rows BEGIN
  ${bumpFinding("findings", ["kind", "severity"])}
  ${bumpFinding("switches", ["cause", "from", "to"], "new.body ->> 'kind' = 'model-switch'")}
END;
CREATE TRIGGER bump_alert AFTER INSERT ON alert_rows WHEN new.body ->> 'change' != 'withdrawn' BEGIN
  ${bump("alerts", fieldsOf("new.body", ["finding.kind", "finding.severity"]))}
END;
CREATE TRIGGER bump_new_call AFTER INSERT ON ledger WHEN ${ran("new")} BEGIN ${bump("calls", "json_array(new.class)")} END;
CREATE TRIGGER bump_changed_call AFTER UPDATE ON ledger WHEN ${ran("new")} AND NOT ${ran("old")} BEGIN
  ${bump("calls", "json_array(new.class)")}
END;

CREATE VIEW sessions AS
SELECT name AS id, client, client_version, project, ${iso("first_at")} AS started_at, ${iso("last_at")} AS last_at,
       model, chosen AS chosen_model, displaced_by, agents_ran, agents_recorded, lower_bound
FROM session_rows;

CREATE VIEW calls AS
SELECT s.name AS session_id, s.project, l.id, l.agent AS agent_id, ${iso("l.at")} AS at, l.tool, l.class, l.label, l.model,
       l.outcome, l.denial, l.outcome IN ('ran', 'failed') AS ran, NOT l.withdrawn AS recorded, l.repeats
FROM ledger l JOIN session_rows s ON s.id = l.session WHERE l.class != 'agent';

CREATE VIEW agents AS
SELECT s.name AS session_id, a.id, body ->> 'parent' AS parent_id, body ->> 'launchId' AS launch_id, body ->> 'label' AS label,
       body ->> 'asked' AS asked_model, body ->> 'model' AS model, body ->> 'startedAt' AS started_at,
       body ->> 'endedAt' AS ended_at, body ->> 'recorded' AS recorded, body ->> 'twinId' AS twin_id
FROM agent_rows a JOIN session_rows s ON s.id = a.session;

CREATE VIEW findings AS
SELECT body ->> 'id' AS id, body ->> 'sessionId' AS session_id, body ->> 'agentId' AS agent_id, body ->> 'at' AS at,
       body ->> 'kind' AS kind, body ->> 'severity' AS severity, body ->> 'from' AS from_model, body ->> 'to' AS to_model,
       body ->> 'cause' AS cause, body ->> 'category' AS category, body ->> 'summary' AS summary, body AS json
FROM finding_rows;

CREATE VIEW alerts AS
SELECT seq, ${iso("at")} AS at, body ->> 'change' AS change, body ->> '$.finding.id' AS finding_id,
       body ->> '$.finding.sessionId' AS session_id, body ->> '$.finding.kind' AS kind,
       body ->> '$.finding.severity' AS severity, body ->> '$.finding.summary' AS summary
FROM alert_rows;

CREATE VIEW tokens AS
SELECT s.name AS session_id, nullif(f.thread, '') AS agent_id, f.body ->> 'id' AS response_id, ${iso("(f.body ->> 'at')")} AS at,
       coalesce(u.value ->> 'model', f.body ->> '$.handover.to', f.body ->> 'model', f.body ->> 'requested') AS model,
       f.body ->> 'role' != 'turn' AS side, u.value ->> 'input' AS input, u.value ->> 'output' AS output,
       u.value ->> 'cacheRead' AS cache_read, u.value ->> 'cacheWrite' AS cache_write, u.value ->> 'cacheWriteHour' AS cache_write_hour
FROM facts f JOIN session_rows s ON s.id = f.session, json_each(f.body, '$.usage') u
WHERE f.key GLOB 'response:*' AND NOT f.inherited;

CREATE VIEW guard_log AS
SELECT s.name AS session_id, ${iso("(f.body ->> 'at')")} AS at, f.body ->> 'callId' AS call_id, f.body ->> 'rule' AS rule,
       f.body ->> 'decision' AS decision, f.body ->> 'reason' AS reason
FROM facts f JOIN session_rows s ON s.id = f.session WHERE f.key GLOB 'guard:*';

CREATE VIEW problems AS
SELECT f.path AS file, nullif(p.line, 0) AS line, p.reason FROM file_problems p JOIN files f ON f.id = p.file;
`;

const PARTIAL_EVALUATION = `
ALTER TABLE facts RENAME COLUMN lane TO series;
DROP INDEX weighty_facts;
DROP INDEX markers;
CREATE INDEX weighty_facts ON facts (session, thread, weight, position) WHERE weight > 0;
UPDATE facts SET key = 'switch-notice' || substr(key, 5), body = json_set(body, '$.kind', 'switch-notice') WHERE key GLOB 'hint:*';
UPDATE facts SET key = 'model-override' || substr(key, 5), body = json_set(body, '$.kind', 'model-override') WHERE key GLOB 'loan:*';

CREATE TABLE fact_tags (
  session INTEGER NOT NULL, key TEXT NOT NULL, tag TEXT NOT NULL, at REAL NOT NULL,
  PRIMARY KEY (session, key, tag)
) WITHOUT ROWID;
CREATE INDEX tags_by_time ON fact_tags (session, tag, at);

ALTER TABLE session_rows ADD COLUMN stale_from REAL;
ALTER TABLE session_rows ADD COLUMN outdated INTEGER NOT NULL DEFAULT 0;
UPDATE session_rows SET stale = 2 * stale, stale_from = iif(stale, -9e999, NULL), outdated = 1;
CREATE INDEX outdated_sessions ON session_rows (last_at) WHERE outdated;
CREATE INDEX agents_with_no_file ON agent_rows (session) WHERE body ->> 'missingCalls' NOT NULL;
CREATE INDEX sessions_by_file ON session_files (file);
CREATE INDEX findings_by_thread ON finding_rows (session, coalesce(body ->> 'agentId', ''), body ->> 'kind');
`;

const PACKED_TABLES = `
PRAGMA legacy_alter_table = ON; -- The views go on naming "facts" and "ledger".
ALTER TABLE facts RENAME TO old_facts;
ALTER TABLE ledger RENAME TO old_ledger;
PRAGMA legacy_alter_table = OFF;

CREATE TABLE templates (id INTEGER PRIMARY KEY, body TEXT NOT NULL UNIQUE);

CREATE TABLE facts (
  id INTEGER PRIMARY KEY,
  key TEXT NOT NULL, hash INTEGER NOT NULL,
  session INTEGER NOT NULL,
  thread TEXT NOT NULL,        -- '' for the main thread
  series INTEGER NOT NULL, position REAL NOT NULL, line INTEGER NOT NULL,
  weight INTEGER NOT NULL,
  inherited INTEGER NOT NULL,
  template INTEGER,            -- with none, the body is the whole fact
  body TEXT NOT NULL
);

-- What calls are counted by. Their id, agent and label are in the fact.
CREATE TABLE ledger (
  session INTEGER NOT NULL, fact INTEGER NOT NULL, at INTEGER,
  tool TEXT NOT NULL, class TEXT NOT NULL,   -- 'agent' for a launch
  model TEXT, outcome TEXT NOT NULL, denial TEXT,
  withdrawn INTEGER NOT NULL DEFAULT 0, repeats TEXT,
  PRIMARY KEY (session, fact)
) WITHOUT ROWID;
`;

const PACKED_INDEXES_AND_VIEWS = `
INSERT INTO ledger SELECT l.session, f.id, at, tool, class, model, outcome, denial, withdrawn, repeats
FROM old_ledger l JOIN old_facts f ON f.key = 'call:' || l.id AND f.session = l.session;
DROP TABLE old_ledger;
DROP TABLE old_facts;

CREATE INDEX facts_by_key ON facts (hash, session);
CREATE INDEX whole_facts ON facts (key) WHERE template IS NULL;
CREATE INDEX facts_in_order ON facts (session, thread, series, position, line);
CREATE INDEX weighty_facts ON facts (session, thread, weight, position) WHERE weight > 0;
CREATE INDEX ledger_by_time ON ledger (at);
CREATE INDEX marked_calls ON ledger (session) WHERE withdrawn OR repeats IS NOT NULL;

DROP VIEW calls;
CREATE VIEW calls AS
SELECT s.name AS session_id, s.project, substr(f.key, 6) AS id, nullif(f.thread, '') AS agent_id, ${iso("l.at")} AS at,
       l.tool, l.class, ${packedField("label")} AS label, l.model, l.outcome, l.denial,
       l.outcome IN ('ran', 'failed') AS ran, NOT l.withdrawn AS recorded, l.repeats
FROM ledger l JOIN session_rows s ON s.id = l.session
  LEFT JOIN facts f ON f.id = l.fact LEFT JOIN templates t ON t.id = f.template
WHERE l.class != 'agent';

DROP VIEW tokens;
CREATE VIEW tokens AS
SELECT s.name AS session_id, nullif(f.thread, '') AS agent_id,
       iif(t.body -> 'id' = 'true', substr(f.key, 10), ${packedField("id")}) AS response_id,
       ${iso(`iif(t.body -> 'at' = 'true', f.position, ${packedField("at")})`)} AS at,
       coalesce(u.value ->> 'model', t.body ->> '$.handover.to', t.body ->> 'model', t.body ->> 'requested') AS model,
       t.body ->> 'role' != 'turn' AS side,
       f.body ->> (u.value ->> 'input') AS input, f.body ->> (u.value ->> 'output') AS output,
       f.body ->> (u.value ->> 'cacheRead') AS cache_read, f.body ->> (u.value ->> 'cacheWrite') AS cache_write,
       f.body ->> (u.value ->> 'cacheWriteHour') AS cache_write_hour
FROM facts f JOIN templates t ON t.id = f.template JOIN session_rows s ON s.id = f.session, json_each(t.body, '$.usage') u
WHERE f.key GLOB 'response:*' AND NOT f.inherited;

DROP VIEW guard_log;
CREATE VIEW guard_log AS
SELECT s.name AS session_id, ${iso("(f.body ->> 'at')")} AS at, f.body ->> 'callId' AS call_id, f.body ->> 'rule' AS rule,
       f.body ->> 'decision' AS decision, f.body ->> 'reason' AS reason
FROM facts f JOIN session_rows s ON s.id = f.session WHERE f.key GLOB 'guard:*' AND f.template IS NULL;

INSERT INTO meta SELECT 'vacuum', 'due' WHERE EXISTS (SELECT 1 FROM files);
`;

function packFacts(db: Database.Database): void {
  const triggers = db.prepare("SELECT sql FROM sqlite_schema WHERE type = 'trigger' AND tbl_name = 'ledger'");
  const ledgerTriggers = triggers.pluck().all().join(";\n");
  db.exec(PACKED_TABLES);
  type Row = { id: number; key: string; position: number; body: string };
  const next = db.prepare<[number], Row>("SELECT id, key, position, body FROM old_facts WHERE id > ? LIMIT 1000");
  const addTemplate = db.prepare("INSERT INTO templates (body) VALUES (?)");
  const copy = db.prepare(`INSERT INTO facts
    SELECT id, key, ?, session, thread, series, position, line, weight, inherited, ?, ? FROM old_facts WHERE id = ?`);
  const templates = new Map<string | null, unknown>([[null, null]]);
  for (let rows = next.all(0); rows.length > 0; rows = next.all(rows.at(-1)?.id ?? Infinity)) {
    for (const row of rows) {
      const [template, body] = firstPacking(row);
      if (!templates.has(template)) templates.set(template, addTemplate.run(template).lastInsertRowid);
      copy.run(firstKeyHash(row.key), templates.get(template), body, row.id);
    }
  }
  db.exec(PACKED_INDEXES_AND_VIEWS + ledgerTriggers);
}

const PRUNED_AND_SKIPPED = `
-- So that its transcripts cannot bring a session back. The agent is '' for the session itself.
CREATE TABLE pruned (
  name TEXT NOT NULL, agent TEXT NOT NULL, last_at REAL NOT NULL,
  PRIMARY KEY (name, agent)
) WITHOUT ROWID;

-- Of the sessions that were pruned before, only their files' cursors are left.
WITH unused AS (
  SELECT coalesce(cursor -> '$.state.transcript', cursor -> '$.state.rollout') AS state, cursor ->> '$.state.latest' AS at
  FROM files WHERE id NOT IN (SELECT file FROM session_files)
), threads AS (
  SELECT state ->> 'session' AS name, coalesce(state ->> 'agent', state ->> 'thread', '') AS agent,
         max(at) OVER (PARTITION BY state ->> 'session') AS at
  FROM unused WHERE at > 0 AND state ->> 'session' NOT NULL
)
INSERT OR IGNORE INTO pruned
SELECT * FROM (SELECT name, agent, at FROM threads UNION SELECT name, '', at FROM threads)
WHERE name NOT IN (SELECT name FROM session_rows);

ALTER TABLE sinks ADD COLUMN skipped INTEGER NOT NULL DEFAULT 0;
ALTER TABLE sinks ADD COLUMN skip_reason TEXT;
`;

const ACKNOWLEDGEMENT_AND_LOCATION = `
ALTER TABLE session_rows ADD COLUMN acknowledged_at INTEGER;
ALTER TABLE session_rows ADD COLUMN given_name TEXT;
ALTER TABLE session_rows ADD COLUMN repository TEXT;
ALTER TABLE session_rows ADD COLUMN tmux_pane TEXT;
ALTER TABLE session_rows ADD COLUMN attach_id TEXT;
`;

const ACKNOWLEDGED_FINDINGS = "ALTER TABLE session_rows ADD COLUMN acknowledged_ids TEXT NOT NULL DEFAULT '[]'";

const SETTINGS_AND_BUDGET = `
ALTER TABLE session_rows ADD COLUMN agents_usd REAL NOT NULL DEFAULT 0;
CREATE TRIGGER bump_setting_change BEFORE INSERT ON finding_rows BEGIN
  ${bumpFinding("settings", ["setting", "cause", "severity"], "new.body ->> 'kind' = 'setting-change'")}
END;
`;

const CALL_REASONS = `
DROP VIEW calls;
CREATE VIEW calls AS
SELECT s.name AS session_id, s.project, substr(f.key, 6) AS id, nullif(f.thread, '') AS agent_id, ${iso("l.at")} AS at,
       l.tool, l.class, ${packedField("label")} AS label, l.model, l.outcome, l.denial,
       l.outcome IN ('ran', 'failed') AS ran, NOT l.withdrawn AS recorded, l.repeats, ${packedField("reason")} AS reason
FROM ledger l JOIN session_rows s ON s.id = l.session
  LEFT JOIN facts f ON f.id = l.fact LEFT JOIN templates t ON t.id = f.template
WHERE l.class != 'agent';
`;

const ACKNOWLEDGEMENTS = `
CREATE TABLE acknowledgements (
  session INTEGER NOT NULL, at INTEGER NOT NULL,
  undone INTEGER NOT NULL,
  findings TEXT,               -- their ids; with none, all up to its time
  PRIMARY KEY (session, at, undone)
) WITHOUT ROWID;
INSERT INTO acknowledgements SELECT id, acknowledged_at, 0, NULL FROM session_rows WHERE acknowledged_at > 0;
INSERT INTO acknowledgements SELECT id, 0, 0, acknowledged_ids FROM session_rows WHERE acknowledged_ids != '[]';
ALTER TABLE session_rows DROP COLUMN acknowledged_at;
ALTER TABLE session_rows DROP COLUMN acknowledged_ids;
`;

const GAPS = `
-- Why its findings may be incomplete: a probe threw.
ALTER TABLE session_rows ADD COLUMN gap TEXT;
`;

const MOVED_FINDINGS = `
CREATE INDEX moved_findings ON finding_rows (body ->> 'id') WHERE key != body ->> 'id';
`;

const usdOf = (thread: string): string => `(SELECT sum(value) FROM facts f, json_each(f.usd)
  WHERE f.session = s.id ${thread} AND f.series = 1 AND NOT f.inherited)`;

const DOLLARS = `
-- Of a response: the price of each part of its usage, as a JSON array.
ALTER TABLE facts ADD COLUMN usd TEXT;

DROP VIEW tokens;
CREATE VIEW tokens AS
SELECT s.name AS session_id, nullif(f.thread, '') AS agent_id,
       iif(t.body -> 'id' = 'true', substr(f.key, 10), ${packedField("id")}) AS response_id,
       ${iso(`iif(t.body -> 'at' = 'true', f.position, ${packedField("at")})`)} AS at,
       coalesce(u.value ->> 'model', t.body ->> '$.handover.to', ${packedField("routedTo")}, t.body ->> 'model',
                t.body ->> 'requested') AS model,
       t.body ->> 'role' != 'turn' AS side,
       f.body ->> (u.value ->> 'input') AS input, f.body ->> (u.value ->> 'output') AS output,
       f.body ->> (u.value ->> 'cacheRead') AS cache_read, f.body ->> (u.value ->> 'cacheWrite') AS cache_write,
       f.body ->> (u.value ->> 'cacheWriteHour') AS cache_write_hour, f.usd ->> u.key AS usd
FROM facts f JOIN templates t ON t.id = f.template JOIN session_rows s ON s.id = f.session, json_each(t.body, '$.usage') u
WHERE f.key GLOB 'response:*' AND NOT f.inherited;

DROP VIEW sessions;
CREATE VIEW sessions AS
SELECT name AS id, client, client_version, project, ${iso("first_at")} AS started_at, ${iso("last_at")} AS last_at,
       model, chosen AS chosen_model, displaced_by, agents_ran, agents_recorded, lower_bound, repository,
       ${usdOf("")} AS usd
FROM session_rows s;

DROP VIEW agents;
CREATE VIEW agents AS
SELECT s.name AS session_id, a.id, body ->> 'parent' AS parent_id, body ->> 'launchId' AS launch_id, body ->> 'label' AS label,
       body ->> 'asked' AS asked_model, body ->> 'model' AS model, body ->> 'startedAt' AS started_at,
       body ->> 'endedAt' AS ended_at, body ->> 'recorded' AS recorded, body ->> 'twinId' AS twin_id,
       ${usdOf("AND f.thread = a.id")} AS usd
FROM agent_rows a JOIN session_rows s ON s.id = a.session;
`;

const FIGURES = `
-- A session's figures are up to date while these two are equal.
ALTER TABLE session_rows ADD COLUMN changes INTEGER NOT NULL DEFAULT 0;
ALTER TABLE session_rows ADD COLUMN figures_at_change INTEGER;

CREATE TABLE figures (
  session INTEGER NOT NULL, quarter INTEGER NOT NULL,
  responses INTEGER NOT NULL, unchosen INTEGER NOT NULL, unverified INTEGER NOT NULL, unpriced INTEGER NOT NULL,
  extraAgents INTEGER NOT NULL, usd REAL NOT NULL, incidentUsd REAL NOT NULL,
  PRIMARY KEY (session, quarter)
) WITHOUT ROWID;
`;

export const MIGRATIONS: readonly Migration[] = [
  FIRST_SCHEMA,
  PARTIAL_EVALUATION,
  packFacts,
  PRUNED_AND_SKIPPED,
  ACKNOWLEDGEMENT_AND_LOCATION,
  ACKNOWLEDGED_FINDINGS,
  SETTINGS_AND_BUDGET,
  CALL_REASONS,
  ACKNOWLEDGEMENTS + GAPS + MOVED_FINDINGS + DOLLARS + FIGURES,
];
