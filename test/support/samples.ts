import { Home, ROOT } from "./home.js";

export const TRANSLATION = "7c1e4a52";
export const EXPERIMENT = "b84d20e6";

/** Runs a command on the sample logs, from the root of the checkout. */
export function onSamples(args, env = {}) {
  return new Home().run([...args, "--config-dir", "sample-logs", "--project", "sample-logs/shop"], { cwd: ROOT, env });
}
