import { findPaths } from "../store/paths.ts";
import { openStoreToChange, type Store } from "../store/sql/store.ts";
import { prepareStateFolder } from "../store/state-files.ts";
import { explainingStoreErrors } from "./read-store.ts";

export function changeStore<Result>(change: (store: Store) => Result): Promise<Result> {
  return explainingStoreErrors(() => {
    const paths = findPaths();
    prepareStateFolder(paths);
    const store = openStoreToChange(paths.state);
    try {
      return change(store);
    } finally {
      store.close();
    }
  });
}
