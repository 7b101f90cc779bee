/** Two clients can have one session open, and neither's conversation shows what the other does from then on. */

import { wordSecondClient } from "../probes/guard/second-client.ts";
import type { Host } from "./host.ts";
import type { Recorder } from "./recorder.ts";

/** The client keeps a file for each of its processes, named by its id, and one that was killed leaves it behind. */
const FIND_OTHER_PROCESSES = `
  PATH="$PATH:/usr/bin:/bin"
  cd "$1" && for file in $(grep -l -F -e "$2" -- *.json); do
    [ "\${file%.json}" != "$PPID" ] && kill -0 "\${file%.json}" && echo "\${file%.json}"
  done`;

/** The id of another live process that has the session open. */
export async function findOtherClient(host: Host, { id, setup }: Recorder): Promise<string | undefined> {
  const argv = ["/bin/sh", "-c", FIND_OTHER_PROCESSES, "sh", `${setup.clientFolder}/sessions`, `"sessionId":"${id}"`];
  return /^\d+$/m.exec((await host.run(argv)).stdout)?.[0];
}

export class OtherClients {
  private isShared = false;

  constructor(private readonly recorder: Recorder) {}

  tell(host: Host, pid?: string): void {
    if (!this.isShared) host.log(wordSecondClient(pid));
    this.isShared = true;
  }

  /** This is how the first client learns of the second. */
  async look(host: Host): Promise<void> {
    if (await this.recorder.readOtherClients()) this.tell(host);
  }

  /** Each writes its call before it reads the other's, so of two that come at once the later sees the earlier. */
  async catchUp(): Promise<void> {
    if (!this.isShared) return;
    await this.recorder.flush();
    await this.recorder.readOtherClients();
  }
}
