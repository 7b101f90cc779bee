import { useContext, useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { SeenFindings } from "../../probes/state/seen.ts";
import { sessionTitle } from "../format.ts";
import { acknowledge } from "./client.ts";
import { CurrentLink } from "./hooks.ts";

interface Props {
  session: { id: string; project: string | null };
  /** The ids of the open findings that the view shows. */
  open: string[];
  canUndo: boolean;
}

/** The button stays where it is, so that a second click meets neither another session's button nor the undo. */
export function Acknowledge({ session: { id, project }, open, canUndo }: Props) {
  const [seen] = useState(() => new SeenFindings());
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState<string>();
  const button = useRef<HTMLButtonElement>(null);
  const isLive = useContext(CurrentLink) === "live";
  useLayoutEffect(() => seen.show(open, performance.now()));
  // The error is out of date once the daemon is back, or other findings are open.
  useEffect(() => void (isLive && setError(undefined)), [isLive, open.join()]);
  const send = async ({ detail: clicks }: MouseEvent, findings: string[] | undefined, undo: boolean): Promise<void> => {
    if (busy || clicks > 1 || findings?.length === 0) return;
    // The undo is hidden once it has worked, and would take the focus with it.
    if (undo) button.current?.focus();
    setBusy(true);
    setError(undefined);
    setError(await acknowledge(id, findings, undo));
    setBusy(false);
  };
  const title = sessionTitle(project, id);
  return (
    <>
      <button
        type="button"
        ref={button}
        id={`acknowledge ${id}`}
        class="action"
        aria-label={`${open.length > 0 ? "Acknowledge" : "Nothing is open in"} ${title}`}
        aria-busy={busy}
        aria-disabled={busy || open.length === 0}
        title="Marks the findings shown as dealt with. Nothing is deleted."
        onClick={(event) => send(event, seen.at(performance.now()), false)}
      >
        {busy ? "Saving…" : open.length > 0 ? "Acknowledge" : "Done"}
      </button>
      <button
        type="button"
        id={`undo ${id}`}
        class={canUndo ? "undo" : "undo unused"}
        aria-label={`Undo in ${title}`}
        onClick={(event) => send(event, undefined, true)}
      >
        Undo
      </button>
      {error && (
        <p role="alert" class="critical">
          {error}
        </p>
      )}
    </>
  );
}
