/** The certificates that the clients trust: Node's own, the system's, and those that variables name. */

import { readdirSync } from "node:fs";
import { delimiter, join } from "node:path";
import tls from "node:tls";
import { unique } from "../../probes/util/collections.ts";
import { readOrEmpty } from "../../store/files/text.ts";
import { statIfPresent } from "../../store/files/walk.ts";

const FILE_VARIABLES = ["NODE_EXTRA_CA_CERTS", "CODEX_CA_CERTIFICATE", "SSL_CERT_FILE"];

/** Debian and Arch, Fedora, openSUSE, and Alpine and macOS. */
const SYSTEM_BUNDLES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/ca-bundle.pem",
  "/etc/ssl/cert.pem",
];

function systemCertificates(env: NodeJS.ProcessEnv): string[] {
  const folders = (env.SSL_CERT_DIR ?? "").split(delimiter).filter((folder) => statIfPresent(folder)?.isDirectory());
  const files = folders.flatMap((folder) => readdirSync(folder).map((name) => join(folder, name)));
  // From 22.15, Node can also read the macOS keychain and the Windows store.
  const { getCACertificates } = tls as { getCACertificates?(type: "system"): string[] };
  return [...(getCACertificates?.("system") ?? []), ...[...SYSTEM_BUNDLES, ...files].map(readOrEmpty)];
}

export function trustedCertificates(env: NodeJS.ProcessEnv): string[] {
  const chosen = env.CLAUDE_CODE_CERT_STORE?.match(/bundled|system/g);
  const uses = (store: string): boolean => chosen?.includes(store) ?? true;
  const sources = [
    ...(uses("bundled") ? tls.rootCertificates : []),
    ...(uses("system") ? systemCertificates(env) : []),
    ...FILE_VARIABLES.map((variable) => readOrEmpty(env[variable] ?? "")),
  ];
  return unique(sources.filter(Boolean));
}
