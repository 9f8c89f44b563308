// Times each answer's tool calls inside the real Claude Code, with all of their hooks.
const milliseconds = [];
let start = 0;

export function register(on) {
  on("session.append", { door: "response" }, async (_$, e, next) => {
    start = performance.now();
    return next(e);
  });
  on("classic.PostToolBatch", async (_$, e, next) => {
    const answer = await next(e);
    milliseconds.push(performance.now() - start);
    return answer;
  });
  on("classic.Stop", async ($, e, next) => {
    await $.fs.write(`${await $.session.root()}/milliseconds.json`, JSON.stringify(milliseconds));
    return next(e);
  });
}
