/** These mount a small file system, so they need root, or `unshare --map-root-user --mount`. */

import { execFileSync } from "node:child_process";
import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { BIN, until } from "../support/sandbox.ts";
import { test } from "../support/test.ts";
import { switched } from "../support/transcript.ts";

function mountState(box) {
  mkdirSync(box.state, { recursive: true });
  execFileSync("mount", ["-t", "tmpfs", "-o", "size=4m,mode=700", "tmpfs", box.state]);
  box.cleanUps.push(() => execFileSync("umount", ["--lazy", box.state]));
}

test("a full disk is reported, and caught up on", async ({ box }) => {
  mountState(box);
  const daemon = await box.startDaemon();
  const alerts = await daemon.listen();
  const filler = join(box.state, "filler");
  expect(() => box.write(filler, Buffer.alloc(5_000_000))).toThrow("ENOSPC");
  for (let n = 0; n < 5; n++) box.add(switched());
  await until(() => daemon.stderr.includes("the disk is full"));
  expect((await box.run(["status"])).stdout).toContain("the disk is full");
  rmSync(filler);
  await until(() => alerts.length >= 5);
  expect(alerts.map(({ seq }) => seq)).toEqual([1, 2, 3, 4, 5]);
});

test("a read-only folder is reported, and caught up on", async ({ box }) => {
  mountState(box);
  await (await box.startDaemon()).stop();
  execFileSync("mount", ["-o", "remount,ro", box.state]);
  box.add(switched());
  expect(await box.run(["start", "--port", "0"])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^swapwatch: .*read-only.*\n$/),
  });
  execFileSync("mount", ["-o", "remount,rw", box.state]);
  const daemon = await box.startDaemon();
  expect(await until(() => daemon.stdout)).toContain("Fable 5 → Opus 4.8");
});

test("with no inotify watches left, the daemon says so and sweeps instead", async ({ box }) => {
  mkdirSync(box.projects, { recursive: true });
  const limited = 'echo 0 > /proc/sys/user/max_inotify_watches && exec "$@"';
  const daemon = await box.startDaemon(undefined, {
    command: ["unshare", "--map-root-user", "sh", "-c", limited, "sh", process.execPath, BIN],
  });
  await until(() => daemon.stderr.includes("no inotify watches left"));
  box.add(switched());
  expect(await until(() => daemon.stdout)).toContain("Fable 5 → Opus 4.8");
  expect((await box.json(["status"])).watcherTrouble).toContain("max_user_watches");
});

test("another user who reads a sign-in code from the process list cannot use it, nor use it up", async ({ box }) => {
  const daemon = await box.startDaemon();
  const code = /code=([\w-]+)/.exec((await box.run(["open", "--print"])).stdout)[1];
  const redeem = async (uid) => {
    const request = `fetch("${daemon.url}/sign-in/key", { method: "POST", headers: { authorization: "Bearer ${code}" } })`;
    return (
      await box.exec(process.execPath, [
        "-e",
        `process.setuid(${uid}); ${request}.then((it) => console.log(it.status))`,
      ])
    ).stdout;
  };
  expect([await redeem(65534), await redeem(0)]).toEqual(["403\n", "200\n"]);
});
