/** What the operator protects and exempts. It comes from the user's own settings, never from a repository. */

import type { Step } from "../commands/classify.ts";
import { extraEffect } from "../commands/rule-table.ts";
import { matchesWildcard, pathFrom } from "../util/paths.ts";
import type { Place } from "./machine.ts";

export interface Exemption {
  command?: string;
  path?: string;
}

export interface Scope {
  protectedBranches: string[];
  protectedPaths: string[];
  protectedContexts: string[];
  exempt: Exemption[];
}

export const NO_SCOPE: Scope = { protectedBranches: [], protectedPaths: [], protectedContexts: [], exempt: [] };

/** An exemption names a command on this machine, so it does not reach through `ssh` or into a container. */
export function findCommandExemption({ program, args, wrapper }: Step, scope: Scope): string | undefined {
  if (wrapper) return undefined;
  return scope.exempt.find(
    ({ command }) => command && extraEffect(program, args, [{ command, class: "write" }]) !== "read",
  )?.command;
}

const USES_KUBECONFIG = /^(kubectl|oc|helm|flux|argocd|velero|kustomize)$/;
const USES_AWS_PROFILE = /^(aws|terraform|tofu|terragrunt|cdk|sam|serverless|pulumi)$/;

function wordsOf(step: Step["wrapper"]): string[] {
  return step ? [...step.args, ...wordsOf(step.wrapper)] : [];
}

/** The context that applies where the command names none. `before` are the line's earlier steps. */
async function defaultContexts(step: Step, before: readonly Step[], place: Place): Promise<(string | undefined)[]> {
  const environment = { ...place.environment, ...step.environment };
  const programs = [step.program, step.wrapper?.program ?? ""];
  const names = (flag: RegExp): boolean => wordsOf(step).some((word) => flag.test(word));
  if (programs.some((it) => USES_AWS_PROFILE.test(it))) return names(/^--profile/) ? [] : [environment.AWS_PROFILE];
  if (!programs.some((it) => USES_KUBECONFIG.test(it)) || names(/^--(kube-)?context/)) return [];
  const chosen = before.filter(({ program, args }) => program === "kubectx" || args.includes("use-context"));
  const flagged = /--kubeconfig[= ](\S+)/.exec(wordsOf(step).join(" "))?.[1];
  const files = (flagged || environment.KUBECONFIG || `${environment.HOME}/.kube/config`).split(":");
  const configs = await Promise.all(files.map((file) => place.machine.read(pathFrom(step.folder, file) ?? file)));
  const current = /^\s*"?current-context"?: *["']?([^\s"',]+)/m.exec(configs.join("\n"))?.[1];
  return [current, ...chosen.flatMap(({ args }) => args)];
}

/** A context is any name that a command is aimed at: a cluster, a namespace, a profile, a project or a host. */
export async function findProtectedContext(
  step: Step,
  before: readonly Step[],
  scope: Scope,
  place: Place,
): Promise<string | undefined> {
  if (scope.protectedContexts.length === 0) return undefined;
  const words = [
    ...wordsOf(/^(git|rm)$/.test(step.program) ? step.wrapper : step),
    ...Object.values(step.environment ?? {}),
    ...(await defaultContexts(step, before, place)),
  ];
  // `--context=prod`, `me@prod:/srv` and `https://prod/x` each hold the name.
  const names = words.flatMap((word) => (word && !word.includes(" ") ? [word, ...word.split(/[=@:/]/)] : []));
  return names.find((name) => scope.protectedContexts.some((pattern) => matchesWildcard(pattern, name)));
}
