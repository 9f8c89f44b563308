// Whether the server answers. The frame says so, and all else keeps what it has and tries again.
import { useEffect, useState } from "../vendor/libraries.js";
import { get } from "./server.js";

const PING_MILLISECONDS = 1000;
const STALLED_MILLISECONDS = 4000;
const STALLED = "The server is not answering. This page waits, and shows what it last had.";

/** What is wrong, or "". @param {boolean} isServed */
export function useConnectionProblem(isServed) {
  const [problem, setProblem] = useState("");
  useEffect(() => {
    async function ping() {
      // A stalled server keeps its connections open, so only silence tells.
      const stalled = setTimeout(setProblem, STALLED_MILLISECONDS, STALLED);
      await get("/ping").then(
        () => setProblem(""),
        (error) => setProblem(error.message),
      );
      clearTimeout(stalled);
      setTimeout(ping, PING_MILLISECONDS);
    }
    if (isServed) ping();
  }, []);
  return problem;
}
