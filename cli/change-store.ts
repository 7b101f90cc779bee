import { findPaths } from "../store/paths.ts";
import { openStoreToChange, type Store } from "../store/sql/store.ts";
import { prepareStateFolder } from "../store/state-files.ts";
import { explainingStoreErrors } from "./read-store.ts";

export function changeStore(change: (store: Store) => void): Promise<void> {
  return explainingStoreErrors(() => {
    const paths = findPaths();
    prepareStateFolder(paths);
    const store = openStoreToChange(paths.state);
    try {
      change(store);
    } finally {
      store.close();
    }
  });
}
