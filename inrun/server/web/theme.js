// Light or dark: as the system says, until the user chooses.
import { useEffect, useState } from "./vendor/libraries.js";

const KEY = "inrun-theme";
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

/** Storage throws where the user has blocked it. @param {string} [choice] */
function remembered(choice) {
  try {
    if (choice) localStorage.setItem(KEY, choice);
    return localStorage.getItem(KEY);
  } catch {
    return choice;
  }
}

/** Takes effect before the next render, in which the canvases read their colours. @param {string} [choice] */
function apply(choice) {
  const theme = remembered(choice) ?? (systemIsDark.matches ? "dark" : "light");
  document.documentElement.dataset.theme = theme;
  return theme;
}

// For the page that asks for a token, which has no other script.
apply();

/** @returns {[string, () => void]} */
export function useTheme() {
  const [theme, setTheme] = useState(() => apply());
  useEffect(() => {
    systemIsDark.onchange = () => setTheme(apply());
  }, []);
  return [theme, () => setTheme(apply(theme === "dark" ? "light" : "dark"))];
}
