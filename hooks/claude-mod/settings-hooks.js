// Takes inrun's settings hooks out of what this process reads, so that none starts a shell.
// The file keeps them, for a process in which the mod does not run.

import { takeOver } from "./server.js";

/** @import { On } from "./host.js" */

const SCRIPT = "inrun-claude-hook.sh";

/** @param {On} on */
export function registerStandingAside(on) {
  on("settings.read", async ($, e, next) => {
    const read = await next(e);
    const hooks = read.value?.hooks;
    if (e.source || !hooks || !(await takeOver($))) return read;
    const others = Object.entries(hooks).map(([event, entries]) => [
      event,
      entries.flatMap((entry) => {
        const kept = entry.hooks.filter((hook) => !hook.command?.includes(SCRIPT));
        return kept.length ? [{ ...entry, hooks: kept }] : [];
      }),
    ]);
    return { ...read, value: { ...read.value, hooks: Object.fromEntries(others) } };
  });
}
