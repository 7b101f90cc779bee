/** The text of the systemd unit and of the launchd agent. */

export interface Launch {
  argv: string[];
  env: Record<string, string>;
}

/** systemd reads C escapes inside quotes, and expands `%` even there. */
function unitWord(word: string): string {
  return `"${word.replace(/[\\"]/g, "\\$&").replaceAll("\n", "\\n").replaceAll("%", "%%")}"`;
}

/** The shipped unit, with this installation's command. */
export function systemdUnit(shipped: string, { argv, env }: Launch): string {
  // Variables are expanded in the arguments, but not in the program's path.
  const words = argv.map((word, index) => unitWord(index === 0 ? word : word.split("$").join("$$")));
  const lines = [
    ...Object.entries(env).map(([key, value]) => `Environment=${unitWord(`${key}=${value}`)}`),
    `ExecStart=${words.join(" ")}`,
  ];
  return shipped.replace(/^ExecStart=.*$/m, () => lines.join("\n"));
}

/** The names of the variables that a unit or an agent of ours sets. */
export function variablesIn(file: string): string[] {
  const environment = /<key>EnvironmentVariables<\/key>(.*?)<\/dict>/s.exec(file)?.[1];
  const found = environment?.matchAll(/<key>(\w+)/g) ?? file.matchAll(/^Environment="?(\w+)=/gm);
  return [...found].flatMap(([, name]) => name ?? []);
}

function plistString(text: string): string {
  return `<string>${text.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`)}</string>`;
}

export function launchdAgent(label: string, { argv, env }: Launch, log: string): string {
  const variables = Object.entries(env).map(([key, value]) => `<key>${key}</key>${plistString(value)}`);
  return `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key>${plistString(label)}
  <key>ProgramArguments</key><array>${argv.map(plistString).join("")}</array>
  <key>EnvironmentVariables</key><dict>${variables.join("")}</dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>Umask</key><integer>63</integer>
  <key>StandardErrorPath</key>${plistString(log)}
</dict>
</plist>
`;
}
