import { render } from "preact";
import { useState } from "preact/hooks";
import { signIn } from "./client.ts";
import { Header } from "./header.tsx";
import { CurrentLink, useLink } from "./hooks.ts";
import { Overview } from "./overview.tsx";
import { keepPlacesOverReload, sessionInAddress, useKeptFocus } from "./place.ts";
import { SessionView } from "./session.tsx";

function App({ session }: { session: string | null }) {
  const { link, revision } = useLink();
  const [title, setTitle] = useState("");
  useKeptFocus();
  const view = session ? (
    <SessionView key={session} id={session} revision={revision} onTitle={setTitle} />
  ) : (
    <Overview revision={revision} />
  );
  return (
    <CurrentLink.Provider value={link}>
      <Header revision={revision} title={session ? title : ""} />
      <main tabIndex={-1}>
        {link === "signed-out" ? (
          <p class="empty">
            This browser is not signed in. Run <code>swapwatch open</code> in a terminal; each address that it gives
            works once.
          </p>
        ) : (
          revision > 0 && view
        )}
      </main>
    </CurrentLink.Provider>
  );
}

async function show(): Promise<void> {
  await signIn();
  render(<App session={sessionInAddress()} />, document.body);
}

keepPlacesOverReload();
addEventListener("hashchange", show);
void show();
