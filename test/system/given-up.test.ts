/** A refusal that comes while a call waits for permission, or just after it got it. The client words both alike. */

import { describe, expect } from "vitest";
import { PLUGIN_VERSIONS } from "../support/clients.ts";
import { bash } from "../support/messages-api.ts";
import { afterCall, answer, runWithPlugin, warnings } from "../support/plugin-run.ts";
import { until } from "../support/sandbox.ts";
import { REFUND, refunds, withdrawing } from "../support/scenarios.ts";
import { openSession } from "../support/terminal.ts";
import { test } from "../support/test.ts";

const APPROVAL = { hookSpecificOutput: { hookEventName: "PermissionRequest", decision: { behavior: "allow" } } };
const APPROVE = `echo '${JSON.stringify(APPROVAL)}'`;
const WAIT_ONCE = "test -e waiting || { echo yes > waiting; sleep 5; exit; }";
const NOTHING_ALLOWED = { defaultMode: "default" };

const repeats = (session) => warnings(session).filter(({ kind }) => kind === "effect-repeated");
const hook = (event, command) => ({ [event]: [{ hooks: [{ type: "command", command }] }] });

/** The refund is still waiting when its response is refused, and the model makes it again that many times. */
function refusedWhileWaiting(box, retries) {
  const waiting = () => until(() => box.read("shop/waiting"));
  const again = Array.from({ length: retries }, () => ({ parts: [bash(REFUND)] }));
  const replies = [{ flagged: "cyber", parts: [bash(REFUND), waiting] }, ...again];
  return (request) => replies.shift() ?? answer(request);
}

describe.for(PLUGIN_VERSIONS)("on %s", (version) => {
  const run = (box, script, settings) =>
    runWithPlugin(box, { prompts: ["Refund order 42"], script, settings }, { version, flags: [] });

  test("the guard asks about a call that was approved, and withdrawn as it ran", async ({ box }) => {
    const slowRefund = `${REFUND}; sleep 10`;
    const script = withdrawing(
      () => [bash(slowRefund), () => until(() => refunds(box) > 0)],
      (request) => (afterCall(request) ? answer(request) : { parts: [1000, bash(slowRefund)] }),
    );
    const hooks = hook("PermissionRequest", `test -e refunds.log || ${APPROVE}`);
    const { requests } = await run(box, script, { permissions: NOTHING_ALLOWED, hooks });
    expect(requests.findLast(afterCall).latest).toContain("may already have run");
  });

  test("the operator who approved a call in the client's dialog is asked about its repeat", async ({ box }) => {
    const slowRefund = `${REFUND}; sleep 30`;
    const script = withdrawing(
      () => [bash(slowRefund), () => until(() => refunds(box) > 0)],
      () => ({ parts: [1000, bash(slowRefund)] }),
    );
    const session = await openSession(box, { script, settings: { permissions: NOTHING_ALLOWED } }, [], version);
    await session.say("Refund order 42");
    await session.shows("Do you want to proceed?");
    await session.pressUntil("1", () => refunds(box) > 0);
    await session.shows("may already have run, from a response that was then cut off");
    expect(refunds(box)).toBe(1);
  });

  test("a call that was refused at its permission prompt is not counted as run", async ({ box }) => {
    const hooks = hook("PermissionRequest", `${WAIT_ONCE}; ${APPROVE}`);
    const { session, requests } = await run(box, refusedWhileWaiting(box, 2), { permissions: NOTHING_ALLOWED, hooks });
    expect(requests.findLast(afterCall).history).toContain("Check whether it took effect");
    expect([refunds(box), session.calls.ran, repeats(session)]).toEqual([1, 1, []]);
  });

  test("a call that was refused before its permission check is made again with no question", async ({ box }) => {
    const { session } = await run(box, refusedWhileWaiting(box, 1), { hooks: hook("PreToolUse", WAIT_ONCE) });
    expect([refunds(box), session.calls.ran, repeats(session)]).toEqual([1, 1, []]);
  });
});
