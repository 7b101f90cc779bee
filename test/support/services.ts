/** Stand-ins for systemctl and launchctl. Each logs what it is asked, and runs the service's real command. */

import { join } from "node:path";
import { onlyPrograms } from "./hooks.ts";
import { until } from "./sandbox.ts";

export const UNIT = ".config/systemd/user/swapwatch.service";
export const PLIST = "Library/LaunchAgents/dev.swapwatch.daemon.plist";

/** `launch` takes variables and a command, and gives them nothing of the caller's environment but the home. */
const FUNCTIONS = `PATH=/usr/bin:/bin
cd "$HOME"
echo "$*" >> "\${0##*/}.log"
running() { test -s service.pid && ! test -e service.exit; }
launch() {
  rm -f service.exit
  (
    env -i HOME="$HOME" PATH="$HOME/bin" "$@" &
    echo $! > service.pid
    wait $!
    echo $? > service.exit
  ) </dev/null >/dev/null 2>> service.log &
  until test -s service.pid; do sleep 0.02; done
}
stop() {
  if running; then kill "$(cat service.pid)"; fi
  while running; do sleep 0.02; done
  rm -f service.pid
}`;

const SYSTEMCTL = `${FUNCTIONS}
case "$2" in
  enable) rm -f service.pid; eval "launch $(sed -n 's/\\$/\\\\$/g; s/^\\(Environment\\|ExecStart\\)=//p' ${UNIT} | tr '\\n' ' ')" ;;
  disable) stop ;;
  is-active) running ;;
esac`;

/** As its users report: a job stays listed for a moment after `bootout`, and the next `bootstrap` fails even then. */
const LAUNCHCTL = `${FUNCTIONS}
case "$1" in
  print)
    test -e loaded || exit 113
    if test -e leaving; then rm loaded leaving; fi
    if running; then printf '\\tstate = running\\n'; else printf '\\tstate = not running\\n'; fi ;;
  bootout) test -e loaded || exit 3; stop; touch leaving busy ;;
  bootstrap)
    if test -e loaded || rm busy 2>/dev/null; then echo "Bootstrap failed: 5: Input/output error" >&2; exit 5; fi
    touch loaded
    strings() { sed -n "/$1/ { s/.*<$2>//; s/<\\/$2>//; s/<key>\\([^<]*\\)<\\/key>/\\1=/g; s/<string>/'/g; s/<\\/string>/' /g; p }" "$3"; }
    eval "launch $(strings EnvironmentVariables dict "$3") $(strings ProgramArguments array "$3")" ;;
esac`;

export const servicePid = (box) => (box.read("service.exit") ? 0 : Number(box.read("service.pid")));

/** Ends the service behind its manager's back. */
export async function killService(box, signal = "SIGTERM") {
  const pid = servicePid(box);
  // A signal to pid 0 would reach the test runner's whole process group.
  if (!pid) throw new Error("The service is not running.");
  process.kill(pid, signal);
  await until(() => !servicePid(box));
}

function standIn(box, programs) {
  onlyPrograms(box, programs);
  box.cleanUps.push(() => servicePid(box) && killService(box, "SIGKILL"));
}

export function standInSystemd(box) {
  standIn(box, { systemctl: SYSTEMCTL });
}

/** swapwatch then takes the machine for that platform. SQLite loads first, as it picks its binary by the platform. */
export function pretendPlatform(box, platform) {
  const sqlite = JSON.stringify(join(import.meta.dirname, "../../node_modules/better-sqlite3-13"));
  const preload = `if (process.versions.napi >= 10) new (require(${sqlite}))(":memory:");
Object.defineProperty(process, "platform", { value: "${platform}" });`;
  box.env.NODE_OPTIONS = `--require ${box.write("platform.cjs", preload)}`;
}

export function standInMacos(box) {
  standIn(box, { launchctl: LAUNCHCTL, osascript: 'echo "$*" >> "$HOME/osascript.log"' });
  pretendPlatform(box, "darwin");
}
