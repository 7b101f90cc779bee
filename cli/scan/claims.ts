/** Finds the batches that share a session or some history, and so have to be audited together. */

import { atif } from "../../probes/harnesses/atif.ts";
import { canNameSession, isTeammateId } from "../../probes/session/lineage.ts";
import { canBeCopied } from "../../probes/session/ownership.ts";
import type { Reading } from "./read-input.ts";

/**
 * A hash of each session id and of each copyable fact's key, which pass between threads far quicker than the strings.
 * Two that collide only cost their batches a second reading.
 */
export type Claims = Float64Array;

/** Two 32-bit FNV-1a hashes with different multipliers, joined into the 53 bits that a number holds. */
function hashOf(text: string): number {
  let [low, high] = [0x811c9dc5, 0x811c9dc5];
  for (let at = 0; at < text.length; at++) {
    low = Math.imul(low ^ text.charCodeAt(at), 0x01000193);
    high = Math.imul(high ^ text.charCodeAt(at), 0x5bd1e995);
  }
  return (high >>> 11) * 2 ** 32 + (low >>> 0);
}

export function claimsOf(readings: readonly Reading[]): Claims {
  // A trajectory bears the name of the session that it retells.
  const retold = readings.filter(({ format }) => format === atif.id);
  const claims = retold.flatMap(({ names }) => [...names.values()].map(hashOf));
  for (const [session, facts] of readings.flatMap((reading) => [...reading.facts])) {
    claims.push(hashOf(session));
    for (const fact of facts.values()) {
      if (canBeCopied(fact) || (fact.kind === "agent" && isTeammateId(fact.thread))) claims.push(hashOf(fact.key));
      else if (fact.kind === "fork" && fact.parent) claims.push(hashOf(fact.parent));
      else if (fact.kind === "agent" && canNameSession(fact.thread)) claims.push(hashOf(fact.thread));
    }
  }
  return Float64Array.from(claims);
}

export function findOverlapping<Batch extends { claims: Claims }>(batches: readonly Batch[]): Set<Batch> {
  const owners = new Map<number, Batch>();
  const overlapping = new Set<Batch>();
  for (const batch of batches) {
    for (const claim of batch.claims) {
      const other = owners.get(claim);
      if (!other) owners.set(claim, batch);
      else if (other !== batch) overlapping.add(other).add(batch);
    }
  }
  return overlapping;
}
