#!/bin/sh
# __SIGNATURE__
# Starts inrun's server where there is no systemd or launchd. Hooks run it when no server answers.
# It prints nothing and returns within a few seconds. With --wait it returns once the start is over.
exec </dev/null >/dev/null 2>&1
cd /
PATH=/usr/bin:/bin:$PATH
mode=${1:-}
stopped=__STOPPED__
failed=__FAILED__
errors=__ERRORS__
set -- __COMMAND__

launch() {
  mkdir -p -m 700 "${errors%/*}"
  # None of the host's variables, which may hold keys. `env` would take a path with = in it for one.
  exec env -i \
    __VARIABLES__ \
    /bin/sh -c 'exec "$1" -P -m inrun.install.launcher "$@"' sh "$@" 2>>"$errors"
}

[ "$mode" = --wait ] && launch "$@"
[ -e "$stopped" ] && exit
launch "$@" --revived &
# After a start that failed, no session waits until one has worked.
[ -e "$failed" ] && exit
tries=150
while kill -0 $! && [ $((tries -= 1)) -gt 0 ]; do sleep 0.02; done
if kill -0 $! || ! wait $!; then : >"$failed"; fi
