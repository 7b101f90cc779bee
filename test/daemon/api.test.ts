import { once } from "node:events";
import { request } from "node:http";
import { expect } from "vitest";
import { SignIn } from "../../daemon/http/sign-in.ts";
import { flagged, justNow, place, recorded, startWith, strayAgent } from "../support/incidents.ts";
import { until } from "../support/sandbox.ts";
import { test } from "../support/test.ts";

const DAY_MS = 86_400_000;
const DATA = ["status", "sessions", "sessions/last", "attention", "switches", "alerts", "changes"].map(
  (path) => `/api/${path}`,
);
const get = async (daemon, path) => (await fetch(daemon.url + path, daemon)).json();
const bearer = (token) => ({ authorization: `Bearer ${token}` });

/** fetch would not send a Host of our choosing. */
async function statusOf(daemon, path, headers, method = "GET") {
  const [response] = await once(request(daemon.url + path, { headers, method, agent: false }).end(), "response");
  response.destroy();
  return response.statusCode;
}

test("all data needs the token, from the daemon's own host and origin, and cannot be written", async ({ box }) => {
  const daemon = await startWith(box, flagged());
  for (const path of [...DATA, "/metrics"]) {
    const statuses = await Promise.all([
      statusOf(daemon, path, daemon.headers),
      statusOf(daemon, `${path}?token=${daemon.token}`, {}),
      statusOf(daemon, path, bearer("wrong")),
      statusOf(daemon, path, { ...daemon.headers, host: `example.invalid:${daemon.port}` }),
      statusOf(daemon, path, { ...daemon.headers, origin: "http://127.0.0.1:1" }),
      statusOf(daemon, path, daemon.headers, "DELETE"),
    ]);
    expect([path, ...statuses]).toEqual([path, 200, 401, 401, 403, 403, 405]);
  }
});

test("the page needs no token, and may load nothing but its own files", async ({ box }) => {
  const daemon = await box.startDaemon();
  const response = await fetch(daemon.url);
  expect(await response.text()).toContain("/app.js");
  expect(response.headers.get("content-security-policy")).toMatch(/^default-src 'none'; (?!.*(unsafe|\*|https?:))/);
  expect(await statusOf(daemon, "/", { host: "example.invalid" })).toBe(403);
  expect(await statusOf(daemon, "/swapwatch.js", daemon.headers)).toBe(404);
});

test("open hands the browser a code that works once, for a key to the API alone", async ({ box }) => {
  const daemon = await box.startDaemon();
  const BROWSER = box.write("browser", '#!/bin/sh\nprintf %s "$1" > "$HOME/opened"\n', { mode: 0o755 });
  expect((await box.run(["open"], { env: { BROWSER } })).stdout).toBe(`Opened ${daemon.url} in your browser.\n`);
  const address = await until(() => box.read("opened"));
  const code = address.replace(`${daemon.url}/#code=`, "");
  const redeem = () => fetch(`${daemon.url}/sign-in/key`, { method: "POST", headers: bearer(code) });
  const { key } = await (await redeem()).json();
  expect((await redeem()).status).toBe(401);
  expect(await statusOf(daemon, "/api/sessions", bearer(code))).toBe(401);
  expect(await statusOf(daemon, "/api/sessions", bearer(key))).toBe(200);
  expect(await statusOf(daemon, "/sign-in/code", bearer(key), "POST")).toBe(401);
  expect(address + key + daemon.stderr + daemon.stdout).not.toContain(daemon.token);
  expect(daemon.stderr).not.toContain(code);
});

test("a code expires", () => {
  const signIn = new SignIn("token");
  expect(signIn.redeem(signIn.issue(0), 299_999)).toBe(signIn.pageKey);
  expect(signIn.redeem(signIn.issue(0), 300_000)).toBeUndefined();
});

test("open prints the address when no browser starts, and says so when no daemon runs", async ({ box }) => {
  expect(await box.run(["open"])).toMatchObject({ code: 1, stderr: expect.stringContaining("swapwatch start") });
  const session = flagged();
  const daemon = await startWith(box, session);
  const { stdout, stderr } = await box.run(["open", "last"], { env: { BROWSER: "no-such-browser" } });
  expect(stdout).toContain(`${daemon.url}/#session=${session.session}&code=`);
  expect(stderr).toContain("No browser could be started");
});

test("sessions that need attention come first, the gravest on top, and an old incident no longer does", async ({
  box,
}) => {
  const sessions = [
    strayAgent("Review payroll", justNow({}, DAY_MS)),
    flagged(),
    justNow({ cwd: "/work/Billing" }, 0).turn(),
    flagged(justNow({}, 9 * DAY_MS)),
  ];
  const daemon = await startWith(box, ...sessions);
  const listed = (await get(daemon, "/api/sessions")).sessions;
  expect(listed.map(({ id, attention }) => [id, attention])).toEqual(sessions.map((it, i) => [it.session, i < 2]));
  expect(listed[1]).toMatchObject({ model: "claude-opus-4-8", chosen: "claude-fable-5", displacedBy: "refusal" });
  expect(await get(daemon, "/api/sessions?search=bill")).toEqual({ total: 1, sessions: [listed[2]] });
  expect(await get(daemon, "/api/sessions?others=1")).toEqual({ total: 4, sessions: listed.slice(0, 3) });
  expect((await get(daemon, `/api/sessions?others=0&activeSince=${listed[3].lastAt}`)).sessions).toEqual(listed);
  expect(await get(daemon, "/api/sessions?limit=1")).toEqual({ total: 4, sessions: [listed[0]] });
});

test("a search takes a title as alerts print it, in any case and spacing, and puts the project first", async ({
  box,
}) => {
  const inFolder = flagged(justNow({ cwd: "/work/billing/api" }));
  const [longer, named, umlaut] = ["billing-old", "billing", "Übergröße"].map((name) =>
    justNow({ cwd: `/work/${name}` }, DAY_MS).turn(),
  );
  const daemon = await startWith(box, inFolder, longer, named, umlaut);
  const find = async (search) =>
    (await get(daemon, `/api/sessions?${new URLSearchParams({ search })}`)).sessions.map(({ id }) => id);
  expect(await find(" Billing ")).toEqual([named, longer, inFolder].map(({ session }) => session));
  expect(await find(`billing  · ${named.session.slice(0, 8)}`)).toEqual([named.session]);
  for (const search of ["übergröße", "ÜBERGRÖSSE", "u\u0308ber"]) expect(await find(search)).toEqual([umlaut.session]);
  expect(await find("%")).toEqual([]);
});

test("projects of one name get as many parent folders as tell them apart", async ({ box }) => {
  const folders = { "/a/x/api": "a/x", "/b/x/api": "b/x", "/b/y/api": "y", "/b/y/shop": null };
  const daemon = await startWith(box, ...Object.keys(folders).map((cwd) => justNow({ cwd }).turn()));
  const { sessions } = await get(daemon, "/api/sessions");
  expect(Object.fromEntries(sessions.map((it) => [it.project, it.projectParent]))).toEqual(folders);
});

test("the one write needs a key, POST, and the daemon's own host and origin", async ({ box }) => {
  const daemon = await startWith(box, flagged());
  const key = bearer(new SignIn(daemon.token).pageKey);
  const path = "/api/sessions/last/ack";
  const refused = await Promise.all([
    statusOf(daemon, path, {}, "POST"),
    statusOf(daemon, path, key),
    statusOf(daemon, path, { ...key, host: `example.invalid:${daemon.port}` }, "POST"),
    statusOf(daemon, path, { ...key, origin: "http://127.0.0.1:1" }, "POST"),
    statusOf(daemon, path, { ...key, origin: "null" }, "POST"),
    statusOf(daemon, "/api/sessions/nobody/ack", key, "POST"),
    statusOf(daemon, "/api/sessions/last", key, "POST"),
    statusOf(daemon, "/metrics", key),
  ]);
  expect(refused).toEqual([401, 405, 403, 403, 403, 404, 405, 401]);
  expect(await get(daemon, "/api/attention")).toEqual({ sessions: 1 });
  expect(await statusOf(daemon, path, { ...key, origin: daemon.url }, "POST")).toBe(200);
  expect(await get(daemon, "/api/attention")).toEqual({ sessions: 0 });
});

test("switches are counted by day and cause", async ({ box }) => {
  const old = justNow({}, 5 * DAY_MS);
  const daemon = await startWith(box, flagged(old), flagged(justNow({}, 50 * DAY_MS)));
  const { days } = await get(daemon, "/api/switches");
  expect(days).toHaveLength(30);
  expect(days.filter(({ causes }) => causes.refusal)).toEqual([
    { day: old.rows.at(-2).timestamp.slice(0, 10), causes: { refusal: 1 } },
  ]);
});

test("a session holds each refusal and withdrawal once, and never leaves out a call that ran twice", async ({
  box,
}) => {
  const daemon = await startWith(box, recorded("refund-twice"));
  const { events, callList } = await get(daemon, "/api/sessions/last?calls=0");
  expect(events.map(({ kind }) => kind)).toEqual(["refusal", "refusal", "withdrawal"]);
  expect(callList.map(({ repeats }) => repeats)).toEqual([null, callList[0].id]);
});

test("a session is sent again only when it has changed, which the stream announces", async ({ box }) => {
  const session = justNow().prompt().run("ls");
  const daemon = await startWith(box, session);
  const path = `/api/sessions/${session.session}?calls=1`;
  const known = { ...daemon.headers, "if-none-match": (await fetch(daemon.url + path, daemon)).headers.get("etag") };
  expect(await statusOf(daemon, path, known)).toBe(304);
  const stream = (await fetch(`${daemon.url}/api/changes`, daemon)).body.getReader();
  await stream.read();
  const before = session.text.length;
  box.append(session.path, session.run("pwd").text.slice(before));
  await until(async () => String(Buffer.from((await stream.read()).value)).includes("data: changed"));
  await until(async () => (await statusOf(daemon, path, known)) === 200);
  expect(await get(daemon, path)).toMatchObject({ callList: [{ label: "pwd" }], callsOmitted: 1 });
});

test("a long session is built in another thread, and matches show", async ({ box }) => {
  const session = flagged().prompt();
  for (let call = 0; call < 400; call++) session.run(`ls ${call}`, "claude-opus-4-8");
  const daemon = await startWith(box, session);
  const [page, again] = await Promise.all([1, 2].map(() => get(daemon, "/api/sessions/last?calls=400")));
  expect(page).toMatchObject({ ...(await box.json(["show", "last"])), callsOmitted: 0 });
  expect(again).toEqual(page);
});

test("a bad request gets a sentence, and the daemon carries on", async ({ box }) => {
  const daemon = await box.startDaemon();
  const bad = {
    "sessions?limit=-1": 400,
    "switches?days=9999": 400,
    "switches?timeZone=Mars": 400,
    "sessions?activeSince=soon": 400,
    "sessions/%E0": 400,
    "sessions/x": 404,
    x: 404,
  };
  for (const [path, status] of Object.entries(bad)) {
    const response = await fetch(`${daemon.url}/api/${path}`, daemon);
    expect([response.status, (await response.json()).error]).toEqual([status, expect.stringMatching(/; .*\.$/)]);
  }
});

test("metrics count switches, findings and calls, name no session or path, and do not fall at a prune", async ({
  box,
}) => {
  const daemon = await startWith(box, recorded("refund-twice"));
  const session = flagged();
  place(box, session);
  await daemon.hasRead(2);
  // Another record makes the probes store the same finding again.
  box.write(`${box.projects}/${session.path}`, session.turn("claude-opus-4-8").text);
  await until(async () => (await get(daemon, `/api/sessions/${session.session}`)).timeline.at(-1).responses === 2);
  const scrape = async () => (await fetch(`${daemon.url}/metrics`, daemon)).text();
  const counters = (text) => text.split("\n").filter((line) => /^\w+_total.* [1-9]/.test(line));
  const metrics = await scrape();
  expect(counters(metrics)).toEqual([
    'swapwatch_model_switches_total{cause="refusal",from="claude-fable-5",to="claude-opus-4-8"} 2',
    'swapwatch_findings_total{kind="model-switch",severity="warning"} 2',
    'swapwatch_findings_total{kind="effect-unrecorded",severity="critical"} 1',
    'swapwatch_findings_total{kind="effect-repeated",severity="critical"} 1',
    'swapwatch_alerts_total{kind="model-switch",severity="warning"} 1',
    'swapwatch_calls_total{class="write"} 2',
  ]);
  expect(metrics).toContain("swapwatch_displaced_sessions 1\n");
  expect(metrics).not.toMatch(new RegExp(`/|shop|${session.session}`));
  await box.run(["prune", "--before", "2999-01-01", "--yes"]);
  expect((await get(daemon, "/api/sessions")).total).toBe(0);
  expect(counters(await scrape())).toEqual(counters(metrics));
});
