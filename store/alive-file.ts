/** The daemon touches this file while it works, and deletes it when it is stopped. The plugin goes by its age. */

export const ALIVE_FILE = "daemon.alive";
export const ALIVE_EVERY_MS = 2000;
