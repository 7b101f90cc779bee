/** A real `systemd --user` for the sandbox's home. It has a /run, a cgroup tree and a process table of its own, and needs root. */

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { REPOSITORY, until } from "./sandbox.ts";

const USER = "65534";
const RUNTIME = `/run/user/${USER}`;

/** Where that user finds this checkout and this Node, which may lie in a folder that only root can enter. */
export const INSIDE = { repository: "/run/repository", node: "/run/node/node" };

/** systemd wants to move its children into these groups. Writing to /dev/null satisfies it, and confines nothing. */
const SET_UP = `set -e
mount -t tmpfs none /run
mount -t tmpfs none /sys/fs/cgroup
mkdir -p /run/systemd/system /run/node ${INSIDE.repository} ${RUNTIME}
mount --bind "$1" ${INSIDE.repository}
install -m 755 "$2" ${INSIDE.node}
groups=/sys/fs/cgroup/systemd
mkdir -p $groups/init.scope $groups/app.slice/swapwatch.service $groups/app.slice/swapwatch-proxy.service $groups/app.slice/swapwatch-proxy.socket $groups/app.slice/dbus.socket $groups/session.slice/dbus.service
find $groups -type d -exec ln -s /dev/null {}/cgroup.procs \\;
chown -hR ${USER}:${USER} $groups ${RUNTIME}
chmod 700 ${RUNTIME}
setpriv --reuid ${USER} --regid ${USER} --clear-groups /lib/systemd/systemd --user &
wait`;

/** Returns `exec` and `spawn` for that user, like the sandbox's own. */
export async function startUserManager(box) {
  const env = { XDG_RUNTIME_DIR: RUNTIME, PATH: "/run/node:/usr/bin:/bin" };
  const own = () => execFileSync("chown", ["-hR", "--from=0", `${USER}:${USER}`, box.home]);
  own();
  const namespaces = ["--mount", "--pid", "--fork", "--kill-child", "--mount-proc"];
  const manager = box.spawn("unshare", [...namespaces, "sh", "-c", SET_UP, "sh", REPOSITORY, process.execPath], {
    env,
  });
  const { pid } = manager.child;
  const init = await until(() => readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").trim());
  // The end of its first process ends all the others, and then unshare.
  box.cleanUps.push(() => process.kill(Number(init), "SIGKILL") && manager.exited);
  const enter = ["--target", init, "--mount", "--pid", "--setuid", USER, "--setgid", USER, `--wdns=${box.project}`];
  const asUser =
    (method) =>
    (argv, options: { env?: object; input?: string } = {}) => {
      own();
      return box[method]("nsenter", [...enter, ...argv], { ...options, env: { ...env, ...options.env } });
    };
  const user = { exec: asUser("exec"), spawn: asUser("spawn") };
  await until(
    async () => (await user.exec(["systemctl", "--user", "show-environment"])).code === 0,
    () => `systemd: ${manager.stderr}`,
  );
  return user;
}
