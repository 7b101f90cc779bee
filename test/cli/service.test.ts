import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { onlyPrograms } from "../support/hooks.ts";
import { startReceiver } from "../support/receiver.ts";
import { BIN, until } from "../support/sandbox.ts";
import {
  killService,
  PLIST,
  pretendPlatform,
  servicePid,
  standInMacos,
  standInSystemd,
  UNIT,
} from "../support/services.ts";
import { test } from "../support/test.ts";

const PERMISSION = "Script Editor is allowed in System Settings > Notifications";
const install = (box, env?) => box.run(["install", "--yes"], { env });
const daemonPid = (box) => JSON.parse(box.read(join(box.state, "daemon.json"))).pid;

describe.concurrent("systemd", () => {
  test("the daemon answers by the time that install says so, and uninstall leaves only the store", async ({ box }) => {
    standInSystemd(box);
    expect((await install(box)).stdout).toContain("Installed.");
    expect(daemonPid(box)).toBe(servicePid(box));
    expect(box.read(UNIT)).toContain(`" "${BIN}" "start"\n`);
    expect((await install(box)).stdout).toBe("Already installed; nothing to change.\n");

    await box.run(["uninstall", "--yes"]);
    expect([servicePid(box), readdirSync(join(box.home, ".local/share/swapwatch"))]).toEqual([0, []]);
    expect([UNIT, ".claude/settings.json"].filter((path) => existsSync(join(box.home, path)))).toEqual([]);
    expect(existsSync(join(box.state, "swapwatch.db"))).toBe(true);
    expect((await box.run(["uninstall"])).stdout).toBe("Not installed; nothing to change.\n");
  });

  test("a daemon that starts and exits is an error, and so are faulty settings", async ({ box }) => {
    standInSystemd(box);
    box.settings({ port: "any" });
    expect(await install(box)).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining('"port" in') });
    box.settings({ port: Number(new URL((await startReceiver(box)).url).port) });
    const { code, stdout, stderr } = await install(box);
    expect([code, stdout.includes("Installed")]).toEqual([1, false]);
    expect(stderr).toContain("the daemon has exited; see why in journalctl --user -u swapwatch");
  });

  test("the service gets the variables that notify --test used, and nobody else sees them", async ({ box }) => {
    standInSystemd(box);
    const receiver = await startReceiver(box);
    box.settings({ otlp: { enabled: true } });
    const env = {
      HTTPS_PROXY: `${receiver.url.replace("//", "//me:hunter2@")}`,
      no_proxy: "localhost",
      NODE_EXTRA_CA_CERTS: "ca.pem",
      OTEL_EXPORTER_OTLP_ENDPOINT: receiver.url,
      OTEL_EXPORTER_OTLP_HEADERS: "x-key=hunter2",
      XDG_STATE_HOME: join(box.home, "it's $my state"),
      ANTHROPIC_API_KEY: "made-up",
    };
    const { stdout } = await install(box, env);
    expect(stdout).toContain("from your shell: HTTPS_PROXY, NODE_EXTRA_CA_CERTS, OTEL_EXPORTER_OTLP_ENDPOINT, ");
    expect(stdout).not.toContain("hunter2");
    expect((await until(() => receiver.requests[0])).headers["x-key"]).toBe("hunter2");
    for (const line of ["no_proxy=localhost", `NODE_EXTRA_CA_CERTS=${box.project}/ca.pem`])
      expect(box.read(UNIT)).toContain(`\nEnvironment="${line}"\n`);
    expect(box.read(UNIT)).not.toContain("made-up");
    expect(statSync(join(box.home, UNIT)).mode & 0o777).toBe(0o600);
    expect((await box.run(["install"], { env: { ...env, no_proxy: "" } })).stdout).toContain(
      "does not set: no_proxy\n",
    );
  });

  test("with --no-service the manager is not even asked", async ({ box }) => {
    standInSystemd(box);
    await box.run(["install", "--yes", "--no-service"]);
    expect([box.read(UNIT), box.read("systemctl.log")]).toEqual(["", ""]);
  });

  test("a service that will not start is an error that names the log", async ({ box }) => {
    onlyPrograms(box, { systemctl: 'case "$2" in enable) echo "Job failed" >&2; exit 1;; is-active) exit 3;; esac' });
    const { code, stderr } = await install(box);
    expect(code).toBe(1);
    expect(stderr).toContain("failed (Job failed); see journalctl --user -u swapwatch");
  });
});

describe.concurrent("macOS", () => {
  test("a changed agent is loaded again, although launchd refuses at first", async ({ box }) => {
    standInMacos(box);
    expect((await install(box)).stdout).toContain(PERMISSION);
    const first = daemonPid(box);
    expect(await install(box, { NO_PROXY: "localhost" })).toMatchObject({ code: 0, stderr: "" });
    expect(daemonPid(box)).not.toBe(first);
    const verbs = box.read("launchctl.log").match(/^\S+/gm).join(" ");
    expect(verbs).toContain("bootout print print bootstrap bootstrap");
    expect((await box.run(["install"])).stdout).toContain("does not set: NO_PROXY\n");
    await box.run(["uninstall", "--yes"]);
    expect([servicePid(box), box.read(PLIST)]).toEqual([0, ""]);
  });

  test("an agent that is loaded but not running is a fault, which install mends", async ({ box }) => {
    standInMacos(box);
    await install(box);
    await killService(box);
    expect((await box.run(["doctor"])).stdout).toMatch(/^fail +service +installed, but not running/m);
    expect((await install(box)).code).toBe(0);
    expect((await box.run(["doctor"])).stdout).toMatch(/^ok +service +running/m);
  });

  test("a settings error ends the agent with the one exit code that launchd does not restart", async ({ box }) => {
    standInMacos(box);
    await install(box);
    expect(box.read(PLIST)).toContain("<key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>");
    box.settings({ port: "any" });
    const login = "launchctl bootout job; launchctl print job; until launchctl bootstrap gui $HOME/$0; do :; done";
    await box.exec("/bin/sh", ["-c", login, PLIST]);
    expect(await until(() => box.read("service.exit"))).toBe("0\n");
    expect(box.read("service.log")).toMatch(/"port" in .* The service stays stopped/);
    expect((await box.run(["start"])).code).toBe(2);
  });

  test("doctor and notify --test name the permission that notifications need", async ({ box }) => {
    standInMacos(box);
    expect((await box.run(["doctor"])).stdout).toContain(PERMISSION);
    expect((await box.run(["notify", "--test"])).stderr).toContain(PERMISSION);
    expect(box.read("osascript.log")).toContain("display notification");
  });
});

test("on native Windows, install points to WSL and changes nothing", async ({ box }) => {
  pretendPlatform(box, "win32");
  expect(await install(box)).toMatchObject({ code: 1, stdout: "", stderr: expect.stringContaining("WSL") });
  expect(box.read(".claude/settings.json")).toBe("");
});
