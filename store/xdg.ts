/** The state folder and the settings file. The plugin finds them this way too, so it uses nothing of Node's. */

export interface XdgPlaces {
  config: string;
  state: string;
  settings: string;
}

export function xdgPlaces(env: Record<string, string | undefined>, home: string): XdgPlaces {
  const folder = (given: string | undefined, usual: string): string =>
    given && /^([\\/]|[a-z]:[\\/])/i.test(given) ? given : `${home}/${usual}`;
  const config = folder(env.XDG_CONFIG_HOME, ".config");
  const state = `${folder(env.XDG_STATE_HOME, ".local/state")}/swapwatch`;
  return { config, state, settings: `${config}/swapwatch/config.json` };
}
