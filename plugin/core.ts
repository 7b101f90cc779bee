/** What register.ts runs. It is built as a file of its own, and reaches the client only through a `Host`. */

export { asksAboutCalls } from "../probes/guard/list.ts";
export { name, object, text } from "../probes/util/json.ts";
export { UNDECIDED } from "./call-guards.ts";
export { runCommand } from "./command.ts";
export { readPluginOptions } from "./options.ts";
export { Pane } from "./pane.ts";
export { Plugin } from "./plugin.ts";
