import { expect } from "vitest";
import { listSessions } from "../../store/sql/sessions.ts";
import { examineAll, SteppedDaemon } from "../support/pipeline.ts";
import { Rollout } from "../support/rollout.ts";
import { test } from "../support/test.ts";

const [OLD, NEW, MINI] = ["gpt-5.4", "gpt-5.5", "gpt-5.4-mini"];

function spawn(parent, depth, { model, actual, replays } = {}) {
  const agent = Rollout.agentOf({ id: parent.id, seconds: parent.seconds + 1 }, depth);
  if (replays) agent.replay(parent);
  const during = (call_id) =>
    actual && parent.event("collab_agent_spawn_end", { call_id, new_thread_id: agent.id, model: actual });
  parent.call("spawn_agent", { message: `Part ${depth}`, model }, { output: `{"agent_id":"${agent.id}"}`, during });
  return agent;
}

const push = (rollout) => rollout.call("exec_command", { cmd: "git push" });
const forkOf = (parent, meta = {}) => new Rollout(parent.seconds + 60, { forked_from_id: parent.id, ...meta });

/** Each gives its rollouts, and for each session its agents, calls and switches. */
const CASES = {
  "agents three deep that name only their parents"() {
    const root = new Rollout().turn(OLD);
    const child = spawn(root, 1).turn(OLD);
    const grandchild = push(spawn(child, 2).turn(OLD));
    const last = push(spawn(grandchild, 3, { model: MINI }).turn(NEW));
    return [[root, child, grandchild, last].map((it) => it.answer()), [[3, 2, [`${MINI} ${NEW} unknown`]]]];
  },
  "an agent that replays its parent"() {
    const root = push(new Rollout().turn(OLD)).answer().turn(OLD);
    const agent = spawn(root, 1, { model: MINI, replays: true }).turn(MINI).answer();
    return [[root.answer(), agent], [[1, 1, []]]];
  },
  "a spawn event that names another model"() {
    const root = new Rollout().turn(OLD);
    spawn(root, 1, { model: MINI, actual: OLD });
    return [[root.answer()], [[1, 0, [`${MINI} ${OLD} unknown`]]]];
  },
  "a spawn event and the agent's rollout that name the same other model"() {
    const root = new Rollout().turn(OLD);
    const agent = spawn(root, 1, { model: MINI, actual: OLD }).turn(OLD).answer();
    return [[root.answer(), agent], [[1, 0, [`${MINI} ${OLD} unknown`]]]];
  },
  "a fork that replays a switch, with turn ids that tell no time"() {
    const parent = push(new Rollout().turn(OLD, "1")).answer().turn(NEW, "2").answer();
    const fork = forkOf(parent).replay(parent).turn(MINI, "3").answer();
    return [
      [parent, fork],
      [
        [0, 1, [`${OLD} ${NEW} unknown`]],
        [0, 0, [`${NEW} ${MINI} resume`]],
      ],
    ];
  },
  "a fork that copies nothing, of a parent that switches later"() {
    const parent = new Rollout().turn(OLD).answer();
    const fork = forkOf(parent).turn(NEW).answer();
    parent.seconds += 600;
    return [
      [parent.turn(NEW).answer(), fork],
      [
        [0, 0, [`${OLD} ${NEW} unknown`]],
        [0, 0, [`${OLD} ${NEW} resume`]],
      ],
    ];
  },
  "a fork from before its parent's switch"() {
    const parent = new Rollout().turn(OLD).answer();
    const forked_from_ordinal_exclusive = parent.rows.length;
    for (const [ordinal, row] of parent.turn(NEW).answer().rows.entries()) row.ordinal = ordinal;
    const fork = forkOf(parent, { forked_from_ordinal_exclusive }).turn(OLD).answer();
    return [
      [parent, fork],
      [
        [0, 0, [`${OLD} ${NEW} unknown`]],
        [0, 0, []],
      ],
    ];
  },
};

const orders = (items) =>
  items.length <= 1 ? [items] : items.flatMap((it, i) => orders(items.toSpliced(i, 1)).map((rest) => [it, ...rest]));
const switchesIn = (findings) =>
  findings.filter(({ kind }) => kind === "model-switch").map(({ from, to, cause }) => `${from} ${to} ${cause}`);

test.for(Object.keys(CASES))("%s: scan and the daemon agree, in any order of the files", (name, { box }) => {
  const daemon = new SteppedDaemon(box);
  const count = CASES[name]()[0].length;
  for (const order of orders([...Array(count).keys()])) {
    const [rollouts, expected] = CASES[name]();
    const files = order.flatMap((index) => Object.entries(rollouts[index].files));
    const scanned = examineAll(Object.fromEntries(files)).sort((a, b) => a.id.localeCompare(b.id));
    expect(scanned.map((it) => [it.agents.ran, it.calls.ran, switchesIn(it.findings)])).toEqual(expected);

    for (const [path, text] of files) {
      for (const line of text.split(/(?<=\n)/)) {
        daemon.ingest.wake(box.append(`${box.projects}/${path}`, line));
        daemon.drain();
      }
    }
    const ids = new Set(rollouts.map(({ id }) => id));
    const stored = listSessions(daemon.store).filter(({ id }) => ids.has(id));
    const counts =
      "SELECT agents_ran, (SELECT count(*) FROM ledger WHERE session = s.id AND class != 'agent') AS calls";
    const summaries = stored
      .sort((a, b) => a.id.localeCompare(b.id))
      .map(({ id, rowId }) => [
        ...Object.values(daemon.store.get(`${counts} FROM session_rows s WHERE id = ?`, rowId)),
        switchesIn(daemon.findings.filter(({ sessionId }) => sessionId === id)),
      ]);
    expect(summaries).toEqual(expected);
  }
});
