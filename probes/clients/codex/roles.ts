/** The TOML files that define the roles of agents. */

import { parse, TomlError } from "smol-toml";
import { name } from "../../util/json.ts";
import type { DefinitionFormat } from "../agent-definition.ts";
import { canonicalModel } from "../models.ts";

export const codexRoles: DefinitionFormat = {
  ending: ".toml",
  projectFolder: ".codex",
  parse(source, stem) {
    try {
      const role = parse(source, { integersAsBigInt: true });
      return { name: name(role.name) ?? stem, model: canonicalModel(role.model) };
    } catch (error) {
      if (!(error instanceof TomlError)) throw error;
      return `line ${error.line} is not valid TOML`;
    }
  },
};
