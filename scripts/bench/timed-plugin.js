// Loads inrun's plugin into the real OpenCode 2, and times it against posting the history to an empty handler.
import { appendFileSync } from "node:fs";
import { request } from "node:http";

const { PLUGIN_FILE, EMPTY_SOCKET, TIMES_FILE } = process.env;
const { default: inrun } = await import(PLUGIN_FILE);

const toEmptyHandler = ({ messages }) =>
  new Promise((resolve, reject) => {
    const call = request({ socketPath: EMPTY_SOCKET, method: "POST" }, (response) =>
      response.resume().on("end", resolve),
    );
    call.on("error", reject).end(JSON.stringify(messages));
  });

let requests = 0;

// Whichever waits first also waits for the work that the host has queued. So they take turns at being first.
const timed = (hook) => async (event) => {
  const name = requests++ % 2 ? "plugin" : "empty";
  const start = performance.now();
  await (name === "plugin" ? hook : toEmptyHandler)(event);
  appendFileSync(TIMES_FILE, `${JSON.stringify([name, performance.now() - start])}\n`);
  if (name === "empty") await hook(event);
};

export default {
  id: "timed",
  setup(host) {
    const hook = (name, callback) => host.session.hook(name, name === "context" ? timed(callback) : callback);
    return inrun.setup({ ...host, session: { ...host.session, hook } });
  },
};
