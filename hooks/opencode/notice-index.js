// inrun's OpenCode plugin. OpenCode 2 loads a tui.js only from a folder, and only beside this file.
// The work is done in ../inrun.js, since OpenCode 1 loads no folders.
export default { id: "inrun-notice", setup() {} };
