# inrun's Claude Code hook. `inrun serve` writes this file and `inrun uninstall` removes it.
# The hook command sources it, which spares a second shell. Whatever fails, it prints nothing.
# An answer is printed only once it is whole: the host would show half of one to the user, or to the model.
socket=__INRUN_SOCKET__
# Without systemd or launchd, a session's start runs this if no server answers.
starter=$HOME/.local/share/inrun/start-server.sh
# Where inrun's mod runs, only the first SessionStart gets here, and INRUN_MOD_PID is the host's id.
if [ "${INRUN_MOD_PID:-none}" = "${CLAUDE_PID:-}" ] || [ "${INRUN_DISABLE:-}" = 1 ] ||
  { [ ! -S "$socket" ] && [ ! -r "$starter" ]; }; then
  exec cat >/dev/null # The host reports a hook that closes its input early.
elif [ -x /usr/bin/perl ] && [ -d /proc/self ]; then
  # With no module, Perl starts in a fifth of curl's time. The numbers and the address's layout are Linux's.
  PERL5OPT= PERL_UNICODE=0 PERLIO=:raw /usr/bin/perl -e '
    undef $/; $body = <STDIN>; $SIG{ALRM} = $SIG{PIPE} = sub { exit }; alarm 1;
    # Before a tool runs, the server only looks for a copied note.
    exit if $body =~ /"hook_event_name": ?"PreToolUse"/ && $body !~ /\[inrun view |"tool_response"/;
    sub reach { socket(S, 1, 1, 0) && connect(S, pack("Sa108", 1, $ARGV[0])) }
    unless (reach()) {
      $body =~ /"hook_event_name": ?"SessionStart"/ && -r $ARGV[1] or exit;
      alarm 5; system "/bin/sh", "-c", q(exec /bin/sh "$0" >/dev/null), $ARGV[1];
      alarm 1; reach() or exit;
    }
    select S; $| = 1;
    print "POST /claude/1/hook HTTP/1.0\r\nInrun-Pid: $ENV{CLAUDE_PID}\r\n",
      "Inrun-Project: $ENV{CLAUDE_PROJECT_DIR}\r\nContent-Length: ", length $body, "\r\n\r\n", $body;
    ($head, $answer) = split /\r\n\r\n/, <S>, 2; alarm 0;
    print STDOUT $answer if $head =~ m{^\S+ 200 .*^Content-Length: (\d+)}ms && $1 == length $answer;
  ' "$socket" "$starter" 2>/dev/null
else
  ask() {
    answer=$(curl -q --silent --fail --noproxy '*' --max-time 1 --unix-socket "$socket" \
      --header Expect: --header "Inrun-Pid: ${CLAUDE_PID:-}" --header "Inrun-Project: ${CLAUDE_PROJECT_DIR:-}" \
      --data-binary @- http://inrun/claude/1/hook 2>/dev/null) && printf %s "$answer"
  }
  if [ -r "$starter" ]; then
    body=$(cat)
    printf %s "$body" 2>/dev/null | ask
    # 7: curl could not connect.
    [ $? = 7 ] && case $body in *'"hook_event_name":"SessionStart"'*)
      /bin/sh "$starter" >/dev/null 2>&1
      printf %s "$body" 2>/dev/null | ask
      ;;
    esac
  else
    ask
  fi
fi
